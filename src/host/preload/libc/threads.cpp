// A rank that is a process may have threads, whose processor time is counted. A fiber may not.
#include "compute/threads.hpp"

#include <pthread.h>
#include <threads.h>

#include "host/fiber/rank_process.hpp"
#include "host/preload/process_rank.hpp"

using namespace mpiemu::host::fiber;
using mpiemu::compute::Threads;

namespace {

template <typename Result>
struct Start {
  Result (*body)(void*);
  void* argument;

  static Result run(void* start) {
    const std::unique_ptr<Start> own(static_cast<Start*>(start));
    // The guard also acts when the thread ends by pthread_exit.
    const std::unique_ptr<Threads, void (*)(Threads*)> guard(&Threads::of_this_process(),
                                                             [](Threads* all) { all->depart(); });
    guard->arrive();
    // The rank's first thread shares a core with the simulator, but the others need not.
    if (process_port() != nullptr) sched_setaffinity(0, sizeof cores_at_start(), &cores_at_start());
    return own->body(own->argument);
  }
};

template <typename Result>
void* counted(Result (*body)(void*), void* argument) {
  if (running != nullptr)
    running->port->fail(1, "it started a thread, which a fiber may not; run it with --isolation process");
  Threads::of_this_process();
  return new Start<Result>{body, argument};
}

}  // namespace

extern "C" {

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) noexcept {
  return MPIEMU_REAL(pthread_create)(thread, attributes, Start<void*>::run, counted(body, argument));
}

int thrd_create(thrd_t* thread, thrd_start_t body, void* argument) {
  return MPIEMU_REAL(thrd_create)(thread, Start<int>::run, counted(body, argument));
}
}
