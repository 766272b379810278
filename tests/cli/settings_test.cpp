#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

using Json = nlohmann::json;
using testing::Contains;

class LibrarySettings : public testing::Test {
 protected:
  Json result_of(const std::string& options, const std::string& launcher = "mpirun") const {
    return Json::parse(output_of(there + launcher + " --compute none --json - " + options + program("one_collective") +
                                 "bcast 2000 0"));
  }
  std::string algorithm_with(const std::string& options) const {
    return result_of("-np 4 " + options)["algorithms"][0]["algorithm"];
  }
  std::string protocol_with(const std::string& options) const {
    return result_of("-np 2 " + options)["protocols"][0]["name"];
  }
  std::vector<std::string> notes_with(const std::string& options) const { return result_of(options)["notes"]; }

  TemporaryFolder folder;
  const std::string there = "cd " + folder.path() + " && HOME=$PWD ";
};

TEST_F(LibrarySettings, ChooseTheTransport) {
  EXPECT_EQ(protocol_with("--platform openmpi-sm"), "vader single copy");
  for (const char* list : {"self,tcp", "^vader", "^sm"})
    EXPECT_EQ(protocol_with("--platform openmpi-sm --mca btl " + std::string(list)), "tcp eager") << list;
  EXPECT_EQ(protocol_with("--platform openmpi-sm --mca pml ucx"), "ucx copied");
  EXPECT_EQ(protocol_with("--mca pml ob1"), "ob1 vader single copy");
  EXPECT_EQ(protocol_with("--ppn 1 --mca pml ^ucx --mca btl self,vader,tcp"), "ob1 tcp eager");
  EXPECT_EQ(protocol_with("-x UCX_TLS=rc,self"), "ucx_net zero-copy");
  EXPECT_THAT(notes_with("-np 2 --mca btl self,tcp"), Contains(HasSubstr("OMPI_MCA_btl has no effect")));
  EXPECT_THAT(complaint_of("mpirun -np 2 --ppn 1 -x UCX_TLS=sm,self" + program("sensitive")),
              HasSubstr("no transport"));
}

TEST_F(LibrarySettings, ThatChooseTcpAddTheKernelsTimeAtBothEnds) {
  const auto seconds = [&](const std::string& options) {
    return Json::parse(output_of("mpiemu explain --ppn 1 --bytes 8 --json - " + options))["predicted_seconds"]
        .get<double>();
  };
  EXPECT_NEAR(seconds("-x UCX_TLS=tcp --set mpi.tcp_overhead=5us") - seconds(""), 2 * (5e-6 - 150e-9), 1e-12);
}

TEST_F(LibrarySettings, HaveTheirNamesOfVersion5Too) {
  EXPECT_EQ(protocol_with("--platform openmpi-sm --mca btl_sm_eager_limit 16K"), "vader eager");
  EXPECT_EQ(protocol_with("--platform openmpi-sm --omca smsc ^cma"), "vader pipelined copy");
}

TEST_F(LibrarySettings, ComeFromParameterFilesTheStrongestFirst) {
  folder.write("a.conf", "# mine\r\ncoll_tuned_use_dynamic_rules = 1\r\ncoll_tuned_bcast_algorithm = 3\r\n");
  folder.write("b.tune", "-x GREETING=hello --mca coll_tuned_bcast_algorithm chain\n");
  EXPECT_EQ(algorithm_with("--mca mca_base_param_files a.conf"), "pipeline");
  EXPECT_EQ(algorithm_with("--mca mca_base_param_files a.conf --tune b.tune"), "chain");
  EXPECT_EQ(algorithm_with("--tune b.tune,a.conf --mca coll_tuned_bcast_algorithm 7"), "knomial");
  EXPECT_EQ(output_of(there + "mpirun -np 1 --tune b.tune" + program("behaviour") + "variable"), "hello\n");
  const std::string greet = program("behaviour") + "variable";
  folder.write("c.tune", "-x GREETING = \"good day\" -x OTHER= -x PATH\n");
  EXPECT_EQ(output_of(there + "GREETING=no mpirun -np 1 --tune b.tune --tune c.tune" + greet), "good day\n");
  EXPECT_EQ(output_of(there + "mpirun -np 1 -x GREETING=hi --tune c.tune" + greet), "hi\n");
  EXPECT_THAT(notes_with("-np 4 --selector mpich --tune a.conf"), Contains(HasSubstr("not Open MPI's")));
  output_of(there + "mkdir .openmpi && cp a.conf .openmpi/mca-params.conf");
  EXPECT_EQ(algorithm_with(""), "pipeline");
  EXPECT_THAT(output_of(there + "mpiemu select -np 4 --collective bcast --count 8"), HasSubstr("pipeline"));
  folder.write("a.conf", "\nno value\n");
  EXPECT_THAT(complaint_of(there + "mpirun -np 1 --tune a.conf" + program("sensitive")), HasSubstr("a.conf:2"));
}

TEST_F(LibrarySettings, OfMpichForceItsAlgorithms) {
  const std::string variable = "MPIR_CVAR_BCAST_INTRA_ALGORITHM";
  EXPECT_EQ(algorithm_with("--selector mpich -genv " + variable + " scatter_ring_allgather"), "scatter_ring_allgather");
  EXPECT_THAT(notes_with("-np 4 --selector mpich -genv " + variable + " nb"),
              Contains(HasSubstr(variable + " has no effect")));
  EXPECT_THAT(output_of("MPIR_CVAR_ALLGATHER_INTRA_ALGORITHM=recursive_doubling mpiemu select --selector mpich -np 6 "
                        "--collective allgather --count 100000"),
              HasSubstr("mpich: ring"));
}

TEST_F(LibrarySettings, WithoutAnEffectAreNamedByEveryCommand) {
  for (const std::string name :
       {"FI_PROVIDER", "MPIR_CVAR_CH4_OFI_EAGER_MAX_MSG_SIZE", "MPICH_RANK_REORDER_METHOD", "I_MPI_FABRICS",
        "OMPI_MCA_mtl", "PRTE_MCA_rmaps_default_mapping_policy", "NCCL_ALGO", "UCX_NET_DEVICES"})
    EXPECT_THAT(notes_with("-np 2 -x " + name + "=1"), Contains(HasSubstr(name + " has no effect")));
  EXPECT_THAT(notes_with("-np 2 -x MPICH_DIR=/opt"), testing::IsEmpty());
  for (const char* command : {"explain --bytes 8", "select -np 2 --collective barrier",
                              "compare -np 2 --collective barrier", "tune -np 2 --collective barrier -o -"})
    EXPECT_THAT(run_command(std::string("FI_PROVIDER=tcp mpiemu ") + command).err,
                HasSubstr("FI_PROVIDER has no effect"))
        << command;
  EXPECT_THAT(run_command("mpirun -q -np 1 --bind-to socket" + program("sensitive")).err,
              HasSubstr("--bind-to socket has no counterpart"));
}

TEST_F(LibrarySettings, ThatBindToACoreLeaveOneForTheThreads) {
  output_of(there + "mpicc -fopenmp '" + source_path("tests/programs/sensitive.c") + "' -o threads");
  const auto seconds = [&](const std::string& options) {
    return Json::parse(
               output_of(there + "mpirun -np 1 --compute none --json - " + options + " ./threads"))["predicted_seconds"]
        .get<double>();
  };
  // It sleeps 7 us for each thread.
  EXPECT_NEAR(seconds("--bind-to none") - seconds("--bind-to core"), 31 * 7e-6, 1e-12);
}

TEST_F(LibrarySettings, OfHostsAreReadAsEachLauncherDoes) {
  folder.write("hosts", "a\nb\n");
  EXPECT_EQ(result_of("--hostfile hosts")["ranks"], 64);
  EXPECT_EQ(result_of("-np 4 --hostfile hosts")["nodes"], 1);
  EXPECT_EQ(result_of("-np 4 -f hosts")["nodes"], 2);
  EXPECT_EQ(result_of("-np 4 -hostfile hosts", "smpirun")["nodes"], 2);
  EXPECT_EQ(result_of("-H 'n[1-3,7]:2'")["ranks"], 8);
  folder.write("hosts", "nid001000\nnid001900\n");
  EXPECT_THAT(notes_with("--hostfile hosts"), Contains(HasSubstr("taken as neighbours")));
}

}  // namespace
}  // namespace mpiemu::tests
