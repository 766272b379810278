#include "transport/processor.hpp"

#include <gmock/gmock.h>

#include <deque>
#include <functional>

#include "engine/routine.hpp"

namespace mpiemu::transport {
namespace {

using namespace std::chrono_literals;
using engine::Routine;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

// One processor, with a log of when its tasks ended and its program went on.
class Scheduler : public testing::Test {
 protected:
  struct Job final : Task, engine::Event {
    void finish() override { action(); }
    void fire() override { action(); }
    std::function<void()> action;
  };

  void note(const std::string& what) { log.emplace_back(what, processor.clock()); }

  Task& task(const std::string& name, Time duration, Time head_start = {}) {
    Job& job = jobs.emplace_back();
    job.action = [=, this] { note(name); };
    job.duration = duration;
    job.head_start = head_start;
    return job;
  }

  void at(Time time, std::function<void()> action) {
    jobs.emplace_back().action = std::move(action);
    events.schedule(time, jobs.back());
  }

  void arrives(Time time, Task& packet) {
    at(time, [&] { processor.do_when_polling(packet); });
  }

  void run(const std::function<Routine()>& program) {
    const Routine routine = program();
    processor.run(routine.handle());
    events.run();
  }

  // Computes, and then waits inside MPI for ever.
  void run_polling_after(Time compute) {
    run([&]() -> Routine {
      processor.spend(compute);
      co_await processor.catch_up();
      co_await processor.progress_until_signalled();
    });
  }

  engine::EventQueue events;
  Processor processor{events};
  std::deque<Job> jobs;
  std::vector<std::pair<std::string, Time>> log;
};

TEST_F(Scheduler, TimeSpentPutsTheClockAheadUntilTheProgramCatchesUp) {
  run([&]() -> Routine {
    processor.spend(3us);
    processor.spend(4us);
    EXPECT_EQ(processor.clock(), 7us);
    EXPECT_EQ(events.now(), 0us);
    co_await processor.catch_up();
    note("caught up");
    EXPECT_EQ(events.now(), 7us);
  });
  EXPECT_THAT(log, ElementsAre(Pair("caught up", 7us)));
}

TEST_F(Scheduler, TasksInHandComeNewestFirstAndBeforeTheProgram) {
  run([&]() -> Routine {
    processor.spend(1us);
    processor.do_next(task("older", 2us));
    processor.do_next(task("newer", 5us));
    co_await processor.finish_tasks();
    note("program");
  });
  EXPECT_THAT(log, ElementsAre(Pair("newer", 1us + 5us), Pair("older", 6us + 2us), Pair("program", 8us)));
}

TEST_F(Scheduler, WhatArrivesDuringComputeWaitsForThePollAndKeepsItsOrder) {
  arrives(1us, task("first", 2us));
  arrives(2us, task("second", 3us));
  run_polling_after(10us);
  EXPECT_THAT(log, ElementsAre(Pair("first", 10us + 2us), Pair("second", 12us + 3us)));
}

TEST_F(Scheduler, APollingProcessorIsOneServerWithAQueue) {
  for (const Time arrival : {1us, 2us, 20us}) arrives(arrival, task("packet", 4us));
  run_polling_after(0us);
  EXPECT_THAT(log, ElementsAre(Pair("packet", 1us + 4us), Pair("packet", 5us + 4us), Pair("packet", 20us + 4us)));
}

TEST_F(Scheduler, AProgramThatNeverPollsHandlesNothing) {
  arrives(1us, task("packet", 1us));
  run([&]() -> Routine { co_await processor.idle(); });
  EXPECT_THAT(log, IsEmpty());
  EXPECT_TRUE(processor.has_backlog());
}

// The end is the later of the arrival and: the latest of poll, last task and arrival less head start, plus the
// duration.
TEST_F(Scheduler, AHeadStartReachesBackOnlyIntoIdlePolling) {
  arrives(11us, task("since the poll", 4us, 3us));
  arrives(15us, task("since the last task", 4us, 3us));
  arrives(30us, task("in full", 4us, 3us));
  arrives(50us, task("never before it arrives", 4us, 9us));
  run_polling_after(10us);
  EXPECT_THAT(log, ElementsAre(Pair("since the poll", 10us + 4us), Pair("since the last task", 14us + 4us),
                               Pair("in full", 27us + 4us), Pair("never before it arrives", 50us)));
}

TEST_F(Scheduler, ProgressReturnsAfterEachTask) {
  arrives(1us, task("first", 2us));
  arrives(2us, task("second", 2us));
  run([&]() -> Routine {
    co_await processor.progress();
    note("program");
    processor.set_polling(false);
  });
  EXPECT_THAT(log, ElementsAre(Pair("first", 3us), Pair("program", 3us)));
  EXPECT_TRUE(processor.has_backlog());
}

TEST_F(Scheduler, OnlyASignalEndsAWaitAndTheTaskUnderWayIsFinishedFirst) {
  at(1us, [&] { processor.wake(); });
  arrives(2us, task("early", 1us));
  arrives(5us, task("under way", 4us));
  at(6us, [&] { processor.signal(); });
  run([&]() -> Routine {
    co_await processor.progress_until_signalled();
    note("program");
  });
  EXPECT_THAT(log, ElementsAre(Pair("early", 3us), Pair("under way", 9us), Pair("program", 9us)));
}

TEST_F(Scheduler, ARoutineGoesOnWhenTheOneThatItAwaitsHasEnded) {
  const auto compute = [&](Time duration) -> Routine {
    processor.spend(duration);
    if (duration > Time{}) co_await processor.catch_up();
  };
  run([&]() -> Routine {
    // Were each a level of the stack, these would overflow it.
    for (int turn = 0; turn < 1'000'000; ++turn) co_await compute(0us);
    for (int turn = 0; turn < 3; ++turn) co_await compute(2us);
    note("program");
  });
  EXPECT_THAT(log, ElementsAre(Pair("program", 3 * 2us)));
}

}  // namespace
}  // namespace mpiemu::transport
