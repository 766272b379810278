#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {

using Json = nlohmann::json;

// Runs in a folder with the user's files.
class SmpiUser : public testing::Test {
 protected:
  std::string platform(const std::string& content, const std::string& name = "platform.xml") const {
    return " -platform " +
           folder.write(name,
                        "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
                        "<platform version='4.1'>\n" +
                            content + "\n</platform>\n") +
           ' ';
  }
  // Hosts a and b of 1 Gf, with a link of 1 MB/s between them. Each is left open for attributes and properties.
  std::string two_hosts(const std::string& of_a = ">", const std::string& of_link = "latency='1ms'>",
                        const std::string& of_b = ">", const std::string& config = "") const {
    return platform(fmt::format(
        "{}<zone id='z' routing='Full'><host id='a' {}{}</host><host id='b' speed='1Gf' {}</host>"
        "<link id='wire' bandwidth='1MBps' {}</link><route src='a' dst='b'><link_ctn id='wire'/></route></zone>",
        config, of_a.find("speed=") == std::string::npos ? "speed='1Gf' " : "", of_a, of_b, of_link));
  }
  std::string hosts(const std::string& lines) const { return " -hostfile " + folder.write("hosts", lines) + ' '; }

  // One of tests/smpi/programs.
  std::string built(const std::string& source, const std::string& compiler = "smpicc") const {
    output_of(fmt::format("{} -Wall -Wextra -Wshadow -Werror '{}' -o {}", compiler,
                          source_path("tests/smpi/programs/" + source), folder.path("program")));
    return ' ' + folder.path("program") + ' ';
  }

  Json result_of(const std::string& arguments) const {
    printed = output_of("smpirun --compute none --json " + folder.path("result.json") + ' ' + arguments);
    return Json::parse(folder.read("result.json"));
  }
  double seconds_of(const std::string& arguments) const { return result_of(arguments).at("predicted_seconds"); }
  std::string notes_of(const std::string& arguments) const { return result_of(arguments).at("notes").dump(); }

  // Until rank 1 has a message from rank 0, in a replay.
  std::string one_message(int bytes) const {
    return " -replay " +
           folder.write(
               "one.ti",
               fmt::format("0 init\n1 init\n0 send 1 0 {0}\n1 recv 0 0 {0}\n0 finalize\n1 finalize\n", bytes)) +
           ' ';
  }

  TemporaryFolder folder;
  mutable std::string printed;  // by the last run for a result
};

}  // namespace mpiemu::tests
