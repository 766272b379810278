#include "network/simgrid/flat_cluster.hpp"

#include "network/simgrid/routes.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/temporary_folder.hpp"

namespace mpiemu::network {
namespace {

using namespace tests;

std::string cluster_with(const std::string& attributes) {
  return "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n<platform version='4.1'>"
         "<cluster id='c' prefix='n' suffix='.lan' radical='1-3,7' speed='2.5Gf' " +
         attributes + "/></platform>";
}

std::string hosts_and_routes(const std::string& text) {
  SimGridRoutes platform({"c.xml", text});
  std::string all;
  for (int from = 0; from < std::ssize(platform.hosts()); ++from) {
    const platform::SimGridHost& host = platform.hosts()[from];
    all += fmt::format("{} {} {}\n", host.name, host.cores, host.flops);
    Route route;
    platform.extend(route, from, (from + 1) % 4);
    for (const LinkId id : route.links) {
      const SimGridRoutes::NamedLink& link = platform.links()[id];
      all +=
          fmt::format("  {} {} {} {}\n", link.name, link.bandwidth.bytes_per_second, link.latency.count(), link.shared);
    }
  }
  return all;
}

TEST(FlatClusters, AreReadAsSimGridReadsThem) {
  for (const std::string attributes :
       {"bw='10Gbps' lat='2us' core='4'", "bw='125MBps' lat='50us' bb_bw='2GBps' bb_lat='0.5ms'",
        "bw='1GBps' lat='0s' sharing_policy='SHARED' bb_bw='1TBps' bb_lat='7ns' bb_sharing_policy='FATPIPE'"}) {
    const std::string for_simgrid = cluster_with(attributes + " router_id='r'");
    ASSERT_TRUE(read_flat_cluster(cluster_with(attributes)));
    ASSERT_FALSE(read_flat_cluster(for_simgrid));
    EXPECT_EQ(hosts_and_routes(cluster_with(attributes)), hosts_and_routes(for_simgrid));
  }
}

TEST(XmlMistakes, AreToldInTheUsersTerms) {
  const TemporaryFolder folder;
  const auto complaint = [&](std::string text, const std::string& from, const std::string& to) {
    return error_of(
        [&] { SimGridRoutes::open({folder.write("c.xml", text.replace(text.find(from), from.size(), to))}); });
  };
  const std::string good = cluster_with("bw='1GBps' lat='1us'");
  EXPECT_THAT(complaint(good, "1-3", "0-999999999"), HasSubstr("more hosts than the limit"));
  EXPECT_THAT(complaint(good, "1GBps", "0Bps"), HasSubstr("needs a bandwidth above zero"));
  EXPECT_THAT(complaint(good, "<cluster", "<zone id='z' routing='Ful'></zone><cluster"), HasSubstr("routing"));
}

}  // namespace
}  // namespace mpiemu::network
