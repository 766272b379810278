// A rank that is a process may have threads, whose processor time is counted. A fiber may not.
#include "compute/threads.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "host/fiber/rank_process.hpp"
#include "host/preload/process_rank.hpp"
#include "host/preload/threads/scheduler.hpp"

using namespace mpiemu::host::fiber;
using mpiemu::compute::Threads;
using mpiemu::host::threads::Scheduler;

namespace {

template <typename Result>
struct Start {
  Result (*body)(void*);
  void* argument;
  mpiemu::host::threads::Thread* thread;

  static Result run(void* start) {
    const std::unique_ptr<Start> own(static_cast<Start*>(start));
    // The guard also acts when the thread ends by pthread_exit.
    const std::unique_ptr<Threads, void (*)(Threads*)> guard(&Threads::of_this_process(), [](Threads* all) {
      Scheduler::get().end_thread();
      all->depart();
    });
    guard->arrive();
    // The rank's first thread shares a core with the simulator, but the others need not.
    if (process_port() != nullptr) syscall(SYS_sched_setaffinity, 0, sizeof cores_at_start(), &cores_at_start());
    Scheduler::get().begin_thread(*own->thread);
    return own->body(own->argument);
  }
};

// `create` starts it, and returns 0 if it could.
template <typename Result, typename Create>
int start(Result (*body)(void*), void* argument, Create create) {
  if (running != nullptr)
    running->port->fail(1, "it started a thread, which a fiber may not; run it with --isolation process");
  Threads::of_this_process();
  auto* const own = new Start<Result>{body, argument, &Scheduler::get().expect_thread()};
  const int error = create(Start<Result>::run, own);
  if (error != 0) Scheduler::get().forget_thread(*std::unique_ptr<Start<Result>>(own)->thread);
  if (mpiemu::port::Port* const port = computing_port()) port->note_new_thread();
  return error;
}

int joined(pthread_t thread, int error) {
  if (error == 0 && Scheduler::find() != nullptr) Scheduler::get().joined(thread);
  return error;
}

}  // namespace

extern "C" {

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) noexcept {
  const auto create = MPIEMU_REAL(pthread_create);
  return start(body, argument, [&](auto run, void* own) { return create(thread, attributes, run, own); });
}

int thrd_create(thrd_t* thread, thrd_start_t body, void* argument) {
  const auto create = MPIEMU_REAL(thrd_create);
  return start(body, argument, [&](auto run, void* own) { return create(thread, run, own); });
}

int pthread_join(pthread_t thread, void** result) { return joined(thread, MPIEMU_REAL(pthread_join)(thread, result)); }
int thrd_join(thrd_t thread, int* result) { return joined(thread, MPIEMU_REAL(thrd_join)(thread, result)); }
}
