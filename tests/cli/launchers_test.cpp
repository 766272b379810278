#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;

const std::string ring_source = "'" + source_path("examples/ring.c") + "'";
const std::string xml = " '" + source_path("tests/workloads/cluster.xml") + "' ";

std::string example(const std::string& name) { return " '" + build_path("examples/" + name) + "' "; }

TEST(Examples, PrintTheirResults) {
  EXPECT_THAT(output_of("mpiemu run -np 4 --compute none --platform" + xml + example("ring")),
              HasSubstr("4 ranks in 4.003 us, and holds 6"));
  EXPECT_THAT(output_of("mpiemu run -np 64" + example("heat")),
              HasSubstr("0.997004250 of the heat is left; theory says 0.997004250"));
  EXPECT_THAT(output_of("mpiemu run -np 7" + example("sample_sort")), HasSubstr("; 0 ranks are out of order"));
  EXPECT_THAT(output_of("mpiemu run -np 2 --compute none --platform" + xml + example("pingpong")),
              testing::ContainsRegex("4096 +1.328"));
}

TEST(Wrappers, MakeAnExecutableThatRunsAloneAsOneRank) {
  const TemporaryFolder folder;
  EXPECT_THAT(output_of("cd " + folder.path() + " && $(mpicc -show " + ring_source + " -o ring) && ./ring"),
              HasSubstr("1 rank"));
}

TEST(Wrappers, ServeCMakesFindMpi) {
  const TemporaryFolder folder;
  folder.write(
      "CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nfind_package(MPI REQUIRED)\nadd_executable(ring \"" +
          source_path("examples/ring.c") + "\")\ntarget_link_libraries(ring MPI::MPI_C)\n");
  EXPECT_THAT(output_of("cd " + folder.path() + " && cmake -B b && cmake --build b && mpiexec -n 3 b/ring"),
              HasSubstr("round 3 ranks"));
}

TEST(Wrappers, ServeAutoconf) {
  const TemporaryFolder folder;
  folder.write("configure.ac",
               "AC_INIT([p], [1])\nAC_PROG_CC\nAC_CHECK_HEADERS([mpi.h])\nAC_CHECK_FUNCS([MPI_Init MPI_Nonsense])\n");
  EXPECT_THAT(output_of("cd " + folder.path() + " && autoconf && ./configure CC=mpicc"),
              AllOf(HasSubstr("mpi.h... yes"), HasSubstr("MPI_Init... yes"), HasSubstr("MPI_Nonsense... no")));
}

TEST(Run, WritesItsResultAndItsTraffic) {
  const TemporaryFolder folder;
  const Json result =
      Json::parse(output_of("PAMID_EAGER=4K mpiemu run -np 2 --ppn 1 --platform bgq --json - --traffic " +
                            folder.path("t.csv") + program("workloads") + "pingpong 4096 3"));
  EXPECT_GT(result["predicted_seconds"], 0);
  EXPECT_EQ(result["protocols"][0]["name"], "pamid rendezvous");
  EXPECT_EQ(result["settings"], Json({"PAMID_EAGER=4K"}));
  EXPECT_EQ(result["algorithms"][0]["collective"], "reduce");
  EXPECT_EQ(folder.read("t.csv"), "src,dst,messages,bytes\n0,1,3,12288\n1,0,4,12292\n");
}

TEST(Run, NamesWhatIsWrongWithItsCommandLine) {
  EXPECT_THAT(complaint_of("mpiemu run -np 0" + example("ring")), HasSubstr("--np"));
  EXPECT_THAT(complaint_of("mpiemu run -np 2 --platfrom bgq" + example("ring")), HasSubstr("--platform"));
  EXPECT_THAT(complaint_of("mpiemu run -np 2 --platform bqg" + example("ring")), HasSubstr("bgq"));
  EXPECT_THAT(complaint_of("mpiemu run -np 2 ./missing"), HasSubstr("./missing"));
  EXPECT_THAT(complaint_of("mpiemu rnu"), HasSubstr("run"));
}

TEST(Mpirun, PassesVariablesAsTheyAre) {
  EXPECT_EQ(output_of("mpirun -np 1 -x 'GREETING=a $b; c'" + program("behaviour") + "variable"), "a $b; c\n");
}

TEST(Smpirun, TakesAnSmpiCommandLineAndWarnsOnceOfEachOtherKey) {
  const TemporaryFolder folder;
  const Outcome outcome =
      run_command("smpirun -np 4 -platform" + xml + "-hostfile " + folder.write("hosts", "node-3\nnode-9\n") +
                  " --cfg=smpi/simulate-computation:no --cfg=smpi/buffering:zero --log=smpi_config.thres:info" +
                  program("workloads") + "allreduce --cfg=smpi/allreduce:lr 64 1 --cfg=smpi/buffering:infty");
  EXPECT_THAT(outcome.out, HasSubstr(" ok\n"));
  EXPECT_THAT(
      outcome.err,
      AllOf(HasSubstr("4 ranks on 2 nodes"), HasSubstr("compute none"), testing::ContainsRegex("allreduce +ring"),
            HasSubstr("smpi/buffering:zero has no counterpart"), Not(HasSubstr("smpi/buffering:infty"))));
}

TEST(Smpirun, TakesOverheadsFromItsSettings) {
  EXPECT_THAT(
      output_of("smpirun -np 2 -platform" + xml + "'--cfg=smpi/simulate-computation:no smpi/os:0:1e-6:0;4:2e-6:1e-7'" +
                program("workloads") + "pingpong 8 1"),
      HasSubstr("seconds=7.60128"));
}

}  // namespace
}  // namespace mpiemu::tests
