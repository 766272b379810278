#include "tests/smpi/runs.hpp"

namespace mpiemu::tests {
namespace {

class TextTraces : public SmpiUser {
 protected:
  // Each line is an action of both ranks, unless it begins with one.
  std::string replay(const std::vector<std::string>& actions) const {
    std::string text = "0 init\n1 init\n";
    for (const std::string& action : actions)
      text += std::isdigit(action[0]) != 0 ? action + '\n' : fmt::format("0 {0}\n1 {0}\n", action);
    return " -replay " + folder.write("trace", text + "0 finalize\n1 finalize\n") + ' ';
  }
  const std::string two = two_hosts(">", "latency='0s'>");
};

TEST_F(TextTraces, CountTheFlopsOfEveryReduction) {
  for (const char* action : {"allreduce 0 2e9", "reduce 0 2e9", "scan 0 2e9", "exscan 0 2e9", "reducescatter 0 0 2e9"})
    EXPECT_NEAR(seconds_of(two + replay({action})), 2, 1e-9) << action;
}

TEST_F(TextTraces, KnowFortransDatatypesAndSayWhenASizeIsLost) {
  const auto send = [&](int type) {
    return two + replay({fmt::format("0 send 1 0 1000 {}", type), fmt::format("1 recv 0 0 1000 {}", type)});
  };
  for (const auto& [type, bytes] : {std::pair{0, 8}, {38, 4}, {40, 8}, {43, 16}, {46, 2}, {57, 1}, {59, 8}})
    EXPECT_EQ(result_of(send(type))["bytes"], 1000 * bytes) << type;
  EXPECT_EQ(notes_of(send(40)), "[]");
  EXPECT_THAT(notes_of(send(-1)), HasSubstr("lost the sizes of derived datatypes"));
  EXPECT_THAT(complaint_of("smpirun" + send(60)), HasSubstr("trace:3: rank 0: SimGrid has no datatype 60"));
}

TEST_F(TextTraces, RefuseACollectiveWithTooManyValues) {
  EXPECT_THAT(complaint_of("smpirun" + two + replay({"reducescatter 0 0 0 0 0 0"})),
              HasSubstr("more values than it takes"));
}

TEST_F(TextTraces, AreWrittenWithTheirSynchronousSendsAndTypes) {
  const std::string list = folder.path("written");
  result_of("-trace-ti -trace-file " + list + two + replay({"0 ssend 1 7 8", "1 recv 0 7 8", "allreduce 5 0 0"}));
  EXPECT_THAT(folder.read("written_files/rank-0.txt"),
              AllOf(HasSubstr("0 ssend 1 7 8 6\n"), HasSubstr("0 allreduce 5 0 0\n")));
}

TEST_F(TextTraces, WaitAtTheirEndForWhatIsOpen) {
  EXPECT_NEAR(seconds_of(two + replay({"0 isend 1 0 1e6", "1 irecv 0 0 -1"})), 1, 1e-9);
}

TEST_F(TextTraces, MayBeListedAsOneFileForAllRanks) {
  replay({"compute 3e9"});
  const std::string job = two + "--json - -replay " + folder.write("list", "trace\n");
  const Json result = Json::parse(output_of("smpirun" + job));
  EXPECT_EQ(result["ranks"], 2);
  EXPECT_NEAR(result["predicted_seconds"], 3, 1e-9);
  EXPECT_EQ(Json::parse(output_of("smpirun --cfg=smpi/simulate-computation:no" + job))["predicted_seconds"], 0);
}

TEST_F(TextTraces, MayBeReplayedByAProgramWithActionsOfItsOwn) {
  const std::string replayer = built("replayer.cpp", "smpicxx");
  const std::string trace = replay({"nap", "0 send 1 0 1e6", "1 recv 0 0 1e6", "1 recv 0 0 1e6", "reduce 0 1e9"});
  EXPECT_NEAR(seconds_of(two + trace + replayer), 3 + 2 + 1, 1e-9);
  EXPECT_THAT(complaint_of("smpirun" + two + replayer), HasSubstr("start it with smpirun -replay"));
  EXPECT_THAT(complaint_of("smpirun" + two + replay({"0 jump"}) + replayer),
              HasSubstr("trace:3: unknown action 'jump'"));
}

TEST_F(TextTraces, AreWrittenForReplayOnOtherHosts) {
  const std::string list = folder.path("written");
  const double direct = seconds_of("-trace-ti -trace-file " + list + two + built("stated.c") +
                                   "own-flops=1e9 send=1e6 sleep=2 flops=1e9");
  EXPECT_NEAR(direct, 2 + 1 + 2 + 1, 1e-9);
  const auto replayed = [&](const std::string& options) {
    return Json::parse(output_of("smpirun --json - -replay " + list + two + options))["predicted_seconds"]
        .get<double>();
  };
  EXPECT_NEAR(replayed(""), direct, 1e-6);
  EXPECT_NEAR(replayed("--set node.core_speed=2"), 1 + 1 + 2 + 0.5, 1e-6);
}

TEST_F(TextTraces, HoldTheCollectivesOfTheWholeJob) {
  const std::string list = folder.path("written"), job = "-np 4 --as-smpi" + two;
  const double direct =
      seconds_of("-trace-ti -trace-file " + list + ' ' + job + program("timed_patterns") + "8 100000");
  EXPECT_NEAR(seconds_of(job + "-replay " + list), direct, 1e-9);
  EXPECT_THAT(notes_of("-np 4 -trace-ti -trace-file " + list + ' ' + build_path("examples/heat") + " 16 1"),
              HasSubstr("is not written, since its format has no other communicator"));
}

}  // namespace
}  // namespace mpiemu::tests
