// Every clock reads simulated time, and sleeping passes it.

#include <poll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "host/fiber/rank_process.hpp"
#include "host/preload/process_rank.hpp"

using namespace mpiemu::host::fiber;
using mpiemu::Time;

namespace {

using namespace std::chrono;

// The calendar starts on 1 January 2025 in every run, so that output with a date in it repeats.
constexpr std::time_t start_of_calendar = 1735689600;
constexpr seconds longest_sleep = days{100};

bool is_simulated() { return running != nullptr || process_port() != nullptr; }

// Null in a rank's other threads, which really sleep and see time stand still.
mpiemu::port::Port* own_port() {
  if (running != nullptr) return running->port;
  return process_port() != nullptr && process_port()->is_for_this_thread() ? process_port() : nullptr;
}

Time elapsed() { return own_port() != nullptr ? own_port()->now() : process_port()->last_shown(); }

nanoseconds start_of(clockid_t clock) {
  const bool is_calendar = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  const ClockStarts starts = late_clock_starts().value_or(ClockStarts{.calendar = seconds{start_of_calendar}});
  return is_calendar ? starts.calendar : starts.monotonic;
}

// The clocks of processor time read the same, since a rank that waits in MPI spins.
timespec now(clockid_t clock) {
  const nanoseconds time = start_of(clock) + duration_cast<nanoseconds>(elapsed());
  return {time / 1s, time % 1s / 1ns};
}

timeval in_microseconds(const timespec& time) { return {time.tv_sec, time.tv_nsec / 1000}; }

int pass(std::time_t whole_seconds, Time rest) {
  if (whole_seconds > longest_sleep.count()) own_port()->fail(1, "it sleeps for longer than the limit of 100 days");
  const Time duration = seconds{std::max<std::time_t>(whole_seconds, -2)} + rest;
  if (duration > Time{}) own_port()->sleep(duration);
  return 0;
}

}  // namespace

extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (!is_simulated()) return MPIEMU_REAL(clock_gettime)(clock, time);
  *time = now(clock);
  return 0;
}

int timespec_get(timespec* time, int base) noexcept {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

int gettimeofday(timeval* time, void* zone) noexcept {
  if (!is_simulated()) return MPIEMU_REAL(gettimeofday)(time, zone);
  *time = in_microseconds(now(CLOCK_REALTIME));
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

std::time_t time(std::time_t* copy) noexcept {
  if (!is_simulated()) return MPIEMU_REAL(time)(copy);
  const std::time_t whole_seconds = now(CLOCK_REALTIME).tv_sec;
  if (copy != nullptr) *copy = whole_seconds;
  return whole_seconds;
}

std::clock_t clock() noexcept { return !is_simulated() ? MPIEMU_REAL(clock)() : elapsed() / 1us; }

std::clock_t times(tms* usage) noexcept {
  if (!is_simulated()) return MPIEMU_REAL(times)(usage);
  const std::clock_t ticks = elapsed() / (Time{1s} / sysconf(_SC_CLK_TCK));
  *usage = {.tms_utime = ticks};
  return ticks;
}

int getrusage(int who, rusage* usage) noexcept {
  const int result = MPIEMU_REAL(getrusage)(who, usage);
  if (!is_simulated() || result != 0 || who == RUSAGE_CHILDREN) return result;
  usage->ru_utime = in_microseconds(now(CLOCK_PROCESS_CPUTIME_ID));
  usage->ru_stime = {};
  return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  if (own_port() == nullptr) return MPIEMU_REAL(clock_nanosleep)(clock, flags, time, left);
  if (time->tv_sec < 0 || time->tv_nsec < 0 || nanoseconds{time->tv_nsec} >= 1s) return EINVAL;
  const timespec from = (flags & TIMER_ABSTIME) != 0 ? now(clock) : timespec{};
  return pass(time->tv_sec - from.tv_sec, nanoseconds{time->tv_nsec - from.tv_nsec});
}

int nanosleep(const timespec* duration, timespec* left) {
  const int error = clock_nanosleep(CLOCK_REALTIME, 0, duration, left);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

unsigned sleep(unsigned duration) { return own_port() == nullptr ? MPIEMU_REAL(sleep)(duration) : pass(duration, {}); }
int usleep(useconds_t duration) {
  return own_port() == nullptr ? MPIEMU_REAL(usleep)(duration) : pass(0, microseconds{duration});
}

// With no descriptors, these two are ways to sleep.
int select(int count, fd_set* readable, fd_set* writable, fd_set* failed, timeval* timeout) {
  const bool watches = count > 0 && (readable != nullptr || writable != nullptr || failed != nullptr);
  if (own_port() == nullptr || watches || timeout == nullptr)
    return MPIEMU_REAL(select)(count, readable, writable, failed, timeout);
  const timeval duration = std::exchange(*timeout, {});
  return pass(duration.tv_sec, microseconds{duration.tv_usec});
}

int poll(pollfd* descriptors, nfds_t count, int timeout) {
  if (own_port() == nullptr || count > 0 || timeout < 0) return MPIEMU_REAL(poll)(descriptors, count, timeout);
  return pass(0, milliseconds{timeout});
}
}
