#include "calibrate/readers/measurements.hpp"

#include "tests/support/errors.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::calibrate {
namespace {

using namespace tests;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pair;

class Files : public testing::Test {
 protected:
  std::vector<Series> read(const std::string& text, const std::string& labels = "other_node") {
    const Measurements measurements = read_measurements({{folder.write("run.txt", text), parse_labels(labels)}},
                                                        {.sockets = 2, .cores_per_socket = 4});
    notes = measurements.notes;
    return measurements.series;
  }
  std::string complaint(const std::string& text, const std::string& labels = "other_node") {
    return error_of([&] { read(text, labels); });
  }
  static auto microseconds(Bytes bytes, double time) { return Pair(bytes, DoubleNear(time * 1e-6, 1e-12)); }

  TemporaryFolder folder;
  std::vector<std::string> notes;
};

TEST_F(Files, OfEverySuiteGiveTheSameCurve) {
  for (const char* text : {
           "# OSU MPI Latency Test v5.6.2\n# Size          Latency (us)\n8     1.50\n1024     2.25\n",
           "\r\n# OSU MPI Latency Test v7.4\r\n# Datatype: MPI_CHAR.\r\n# Size       Avg Latency(us)\r\n8  "
           "1.50\r\n1024  2.25\r\n",
           "[1,0]<stdout>:# OSU MPI Latency Test\n[1,0]<stdout>:# Size Latency (us)\n[1,0]<stdout>:8 "
           "1.50\n[1,0]<stdout>:1024 2.25\n",
           "# Benchmarking PingPong\n# #processes = 2\n  #bytes #repetitions t[usec] Mbytes/sec\n  8 1000 1.50 5.33\n  "
           "1024 1000 2.25 455.11\n",
           "       8 40.690104   0.00000150\n    1024 3472.222222   0.00000225\n",
           "  0:       8 bytes  20000 times -->     40.69 Mbps in       1.50 usec\n  1:    1024 bytes  900 times -->   "
           "3472.22 Mbps in  2.25 usec\n",
           "8 0.043 0.040 0.044 1.50\n1024 3.641 3.500 3.700 2.25\n",
           "\x1B[1m# OSU\u00A0MPI Latency Test\x1B[0m\n# Size Latency (us)\n8\u00A0 1.50\n1024 2.25\n",
           "bytes,microseconds\n8,1.5\n1024,2.25",
           "\xEF\xBB\xBFMy runs;;\n\"Size\";\"Time (ms)\";\n8;0,0015;\n;;\n1KiB;0,00225;\n",
           "size\tlatency_s\n8\t1.5e-6\n1024\t2.25e-6\n",
       }) {
    EXPECT_THAT(read(text).at(0).seconds, ElementsAre(microseconds(8, 1.5), microseconds(1024, 2.25))) << text;
  }
}

TEST_F(Files, MayHoldSeveralTablesAmongAJobsOtherOutput) {
  const std::vector<Series> series = read(
      "Loading modules\n4 nodes allocated\n# OSU MPI Allreduce Latency Test v5.6.2\n# Size       Avg Latency(us)\n4  "
      "5.00\n"
      "srun: job step finished\n64 tasks done\n# OSU MPI Barrier Latency Test\n# Avg Latency(us)\n  3.00\n"
      "# OSU MPI Allreduce Latency Test v5.6.2\n# Size       Avg Latency(us)\n4  7.00\n"
      "# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: 32 ] [ window size: 64 ]\n# Size  MB/s  "
      "Messages/s\n1000 8000.00 8000000.00\n",
      "other_node,np=64");
  ASSERT_EQ(series.size(), 3);
  EXPECT_THAT(series[0].seconds, ElementsAre(microseconds(1000, 4)));
  EXPECT_EQ(series[1].setup.text(), "allreduce, 64 ranks");
  EXPECT_THAT(series[1].seconds, ElementsAre(microseconds(4, 6)));
  EXPECT_THAT(series[2].seconds, ElementsAre(microseconds(0, 3)));
}

TEST_F(Files, LeaveOutWhatRanOutOfMemoryOrWasCutShortAndSaySo) {
  const std::string imb =
      "# Benchmarking Alltoall\n# #processes = 8\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n4 1000 1.00 "
      "3.00 2.00\n";
  EXPECT_THAT(read(imb + "8 out-of-mem.; needed X= 2.001 GB\n").at(0).seconds, ElementsAre(microseconds(4, 2)));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("run.txt:5: left out 1 row that ran out of memory")));
  for (const char* stump : {"8 1000 1.0", "8 1000 10.00 30.00 2"}) {
    EXPECT_THAT(read(imb + stump).at(0).seconds, ElementsAre(microseconds(4, 2)));
    EXPECT_THAT(notes, ElementsAre(HasSubstr("cut short")));
  }
}

TEST_F(Files, MayGiveTheSetupInColumns) {
  EXPECT_EQ(read("Algorithm,Allocation,Processes,MessageSize,Latency\nBinaryTree,socket,4,1,0.5\n", "benchmark=bcast")
                .at(0)
                .setup.text(),
            "bcast binary_tree, 4 ranks by socket");
  EXPECT_EQ(read("Core 1,Core 2,Message Size,Latency\n3,4,1,0.5\n", "").at(0).setup.distance,
            platform::Distance::same_node);
}

TEST_F(Files, ThatAreAmbiguousGetTheirLineAndTheRemedy) {
  EXPECT_THAT(complaint("bytes,us\n8,1.5\n", ""), AllOf(HasSubstr("run.txt:2"), HasSubstr("--as same_socket")));
  EXPECT_THAT(complaint("hello\n8 1.5\n16 1.6\n"), AllOf(HasSubstr("run.txt:2"), HasSubstr("header")));
  EXPECT_THAT(complaint("bytes,us\n8,1,5\n"), AllOf(HasSubstr("run.txt:2"), HasSubstr("3 columns")));
  EXPECT_THAT(complaint("bytes;us\n1.000;2\n"), AllOf(HasSubstr("run.txt:2"), HasSubstr("'1.000'")));
  EXPECT_THAT(complaint("bytes,us\n8,-1\n"), HasSubstr("run.txt:2"));
  EXPECT_THAT(complaint("# OSU MPI Broadcast Latency Test\n# Size Avg Latency(us)\n1 2.00\n"), HasSubstr("np=64"));
}

std::string imb_allreduce(int ranks, double time) {
  return fmt::format(
      "# Benchmarking Allreduce\n# #processes = {}\n# ( {} additional processes waiting in MPI_Barrier)\n"
      "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n8 1000 0.10 9.00 {:.2f}\n",
      ranks, 8 - ranks, time);
}

TEST_F(Files, AreSelectedFromByALabelThatContradictsThem) {
  const std::string tables = imb_allreduce(2, 1) + imb_allreduce(4, 2) + imb_allreduce(8, 6);
  const std::vector<Series> series = read(tables, "np=8,ppn=4");
  ASSERT_EQ(series.size(), 1);
  EXPECT_THAT(series[0].seconds, ElementsAre(microseconds(8, 6)));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("2 ranks: the label np=8"), HasSubstr("4 ranks: the label np=8")));
  EXPECT_EQ(read(tables, "nodes=2").at(0).setup.ranks_per_node, 4);
  EXPECT_THAT(complaint(tables, "benchmark=bcast"), HasSubstr("the label benchmark=bcast does not fit"));
  EXPECT_THAT(complaint("distance,bytes,us\nsame_node,8,1\n"), HasSubstr("the label other_node does not fit"));
}

TEST_F(Files, AreNeverGuessedToBeAPingPong) {
  for (const auto& [text, name] : std::vector<std::pair<std::string, std::string>>{
           {"# nThread 1 nGpus 1 minBytes 8\n#  size count type redop root time algbw busbw #wrong\n8 2 float sum -1 "
            "30.0 0.1 0.1 0\n",
            "nccl-tests"},
           {"# OSU MPI Multi Latency Test v7.4\n# Size Latency (us)\n8 1.50\n", "Multi Latency"},
           {"# OSU OpenSHMEM Put Test v5.8\n# Size Latency (us)\n8 1.50\n", "OpenSHMEM Put"},
           {"# Benchmarking Ibcast\n#bytes #repetitions t_ovrl[usec] t_pure[usec]\n8 1000 2.0 1.0\n", "IMB Ibcast"},
           {"# OSU MPI Bandwidth Test v7.4\n# Size Avg Latency(us)\n8 1.50\n", "not the rate"},
           {"Time took to create topology graph:1.7 us.\n# OSU MPI All-to-Allw Personalized Exchange Latency Test "
            "v7.4\n# Size Avg Latency(us)\n8 1.50\n",
            "Neighborhood"},
           {"# Size Latency (us)\n8 1.50\n", "does not say what was timed"}})
    EXPECT_THAT(complaint(text, "other_node,np=2"), HasSubstr(name));
}

TEST_F(Files, OfOsuKeepTheirTitleForEachDatatypeAndTheirMeanAmongTails) {
  const std::string header = "# Size       Avg Latency(us)  P50 Tail Lat(us)  P90 Tail Lat(us)\n";
  const std::vector<Series> series =
      read("# OSU MPI Allreduce Latency Test v7.5\n# Datatype: MPI_CHAR.\n" + header +
               "8 2.00 1.90 2.20\n# Datatype: MPI_INT.\n" + header + "8 3.00 2.90 3.20\n",
           "np=4");
  ASSERT_EQ(series.size(), 2);
  EXPECT_EQ(series[0].setup.text(), "allreduce, 4 ranks, 1-byte elements");
  EXPECT_THAT(series[0].seconds, ElementsAre(microseconds(8, 2)));
  EXPECT_THAT(series[1].seconds, ElementsAre(microseconds(8, 3)));
}

TEST_F(Files, LoseOnlyTheTableThatIsUnreadable) {
  EXPECT_THAT(read(imb_allreduce(4, 2) + "16 1000 0.1 x\n" + imb_allreduce(8, 6), "").at(0).setup.ranks, 8);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("run.txt:6: left out the table of IMB Allreduce")));
}

TEST_F(Files, WithMarksBetweenThousandsAreRefused) {
  for (const char* rows : {"8;1,15\n16777216;1.400\n", "8;950\n16777216;1.400\n", "8\t1.15\n16777216\t1,400\n"})
    EXPECT_THAT(complaint(fmt::format("bytes{}us\n{}", rows[1], rows)), HasSubstr("decimals or thousands")) << rows;
  EXPECT_THAT(read("bytes;us\n8;1,15\n16;1,400\n").at(0).seconds,
              ElementsAre(microseconds(8, 1.15), microseconds(16, 1.4)));
}

const std::string stream_title = "STREAM version $Revision: 5.10 $\nThis system uses 8 bytes per array element.\n";
const std::string stream_table =
    "Function    Best Rate MB/s  Avg time     Min time     Max time\n"
    "Copy:           16000.0     0.110000     0.100000     0.120000\n"
    "Triad:          20000.0     0.130000     0.120000     0.140000\n";

TEST_F(Files, OfStreamGiveTheBestTriadAndItsCores) {
  for (const auto& [heading, labels, cores] : std::vector<std::tuple<std::string, std::string, int>>{
           {stream_title, "", 1},
           {stream_title + "Number of Threads requested = 8\nNumber of Threads counted = 6\n", "other_node", 6},
           {stream_title + "Data is distributed across 4 MPI ranks\n", "benchmark=bcast", 4},
           {stream_title + "Data is distributed across 2 MPI ranks\nNumber of Threads counted for rank 0 = 3\n", "", 6},
           {" Assuming 8 bytes per DOUBLE PRECISION word\n STREAM Version 5.6\n Number of Threads =     2\n", "", 2},
           {"Number of threads = 64 in some other program\n" + stream_title, "", 1},
           {"", "np=5", 5}}) {
    const std::vector<Series> series = read(heading + stream_table, labels);
    EXPECT_EQ(series.at(0).setup.text(), fmt::format("triad, {} ranks", cores)) << heading;
    EXPECT_THAT(series.at(0).seconds, ElementsAre(microseconds(2'400'000'000, 120'000)));
    EXPECT_THAT(notes, testing::IsEmpty());
  }
  EXPECT_THAT(complaint(stream_title + stream_table, "np=5"), HasSubstr("the label says np=5"));
  EXPECT_THAT(complaint(stream_table), AllOf(HasSubstr("run.txt:3"), HasSubstr("np=")));
  EXPECT_THAT(complaint(stream_title + "Triad: 20,000.0 0.13 0.12 0.14\n"), HasSubstr("run.txt:3"));
}

TEST_F(Files, WithLabelsThatCannotHoldAreLeftOut) {
  const std::string latency = "# OSU MPI Latency Test\n# Size Latency (us)\n8 1.50\n";
  for (const char* labels : {"same_socket,np=2,ppn=1", "same_socket,nodes=2", "other_node,nodes=1"})
    EXPECT_THAT(complaint(latency, labels), HasSubstr("contradicts nodes or ppn"));
  EXPECT_THAT(complaint(latency, "np=8,ppn=4"), HasSubstr("runs on two ranks"));
  EXPECT_THAT(complaint(latency, "other_node,unit=ms"), HasSubstr("another unit"));
  EXPECT_THAT(complaint("# osu_allreduce\nbytes,microseconds\n8,1.5\n"), HasSubstr("it may be of allreduce"));
}

TEST_F(Files, ThatAreDeadOrDisagreeAreNamedAndLoseNoOthers) {
  const Labels labels = parse_labels("other_node,benchmark=pingpong");
  const Measurements measurements = read_measurements({{folder.write("dead.txt", "srun: error: cancelled\n"), labels},
                                                       {folder.write("a.csv", "bytes,us\n8,1\n16,NaN\n"), labels},
                                                       {folder.write("b.csv", "bytes,us\n8,3\n"), labels}},
                                                      {});
  EXPECT_THAT(measurements.series.at(0).seconds, ElementsAre(microseconds(8, 2)));
  EXPECT_THAT(measurements.notes,
              ElementsAre(HasSubstr("dead.txt"), HasSubstr("a.csv:3"), HasSubstr("differ by 3.0 times")));
}

TEST_F(Files, MayHoldSeveralRunsOfStreamOfWhichSomeFailed) {
  const auto run_on = [](int threads) {
    return fmt::format("{}Number of Threads counted = {}\n", stream_title, threads);
  };
  const std::vector<Series> series =
      read(run_on(8) + stream_table + "benchmark,bytes,us\npingpong,8,1.5\n" + run_on(4) + stream_table +
           "Failed Validation on array a[]\nFailed Validation on array b[]\n" + run_on(3) + "Killed\n" + stream_title +
           stream_table + run_on(2) + "Triad:   20000.0     0.130000     0.1");
  ASSERT_EQ(series.size(), 3);
  EXPECT_EQ(series[0].setup.benchmark(), "pingpong");
  EXPECT_EQ(series[1].setup.ranks, 1);
  EXPECT_EQ(series[2].setup.ranks, 8);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("failed validation"), HasSubstr("cut short"), HasSubstr("cut short")));
}

}  // namespace
}  // namespace mpiemu::calibrate
