// smpirun: "mpiemu run", with the command line of SimGrid's SMPI.
#include <algorithm>
#include <filesystem>
#include <regex>
#include <set>

#include "base/plugins.hpp"
#include "base/text.hpp"
#include "cli/launcher.hpp"
#include "platform/simgrid/settings.hpp"

namespace mpiemu::cli {
namespace {

class Smpirun : public Launcher {
 public:
  void declare(Options& options) override {
    platform::MachineRequest& machine = request_.job.machine;
    machine.oversubscribe = machine.wrap_around = true;
    add_run_options(options, request_);
    options.section("SMPI's spellings");
    options.value("--machinefile", "FILE", machine.hostfile, "The same as -hostfile");
    options.value("--cfg", "KEY:VALUE", settings_, "A SimGrid setting; one without a counterpart gets a warning");
    options.value("--log", "SETTING", logs_, "A root threshold of warning or above turns the summary off");
    const auto set = [&machine](const char* key, const char* unit) {
      return [=, &machine](const std::string& text) {
        const bool is_bare = !text.empty() && std::isdigit(static_cast<unsigned char>(text.back())) != 0;
        machine.overrides.push_back(fmt::format("{}={}{}", key, text, is_bare ? unit : ""));
      };
    };
    options.value("--bandwidth", "RATE", set("network.bandwidth", "B/s"), "Of each link");
    options.value("--latency", "TIME", set("network.latency", "s"), "Of each link");
    options.flag("--map", request_.shows_map, "The same as --display-map");
    options.value("--replay", "FILE", replayed_, "Replay a time-independent trace, by itself or through the program");
    options.flag("--trace-ti", writes_trace_, "Write such a trace");
    options.value("--trace-file", "FILE", trace_file_, "Where to (default: smpi_simgrid.txt)");
    declare_wrappers(options);
    declare_ignored(options);
  }

  int run() override {
    take_settings_from_program();
    const std::regex silences(R"((^|\s)(root|smpi\w*)\.t\w*:(warning|error|critical))");
    for (const std::string& log : logs_) {
      std::smatch found;
      if (!std::regex_search(log, found, silences)) continue;
      request_.warns_of_notes = found[3] == "warning";
      request_.quiet = true;
    }
    for (const std::string& settings : settings_) {
      for (const std::string& setting : words_of(settings)) apply(setting);
    }
    sim::Job& job = request_.job;
    if (writes_trace_) job.text_trace_file = trace_file_.empty() ? "smpi_simgrid.txt" : trace_file_;
    if (!writes_trace_ && !trace_file_.empty()) ignore("-trace-file");
    if (replayed_.empty()) return launch();
    if (!std::filesystem::is_regular_file(replayed_)) throw Error("there is no trace {}", replayed_);
    if (!request_.program.empty()) {
      job.environment["MPIEMU_REPLAY"] = std::filesystem::absolute(replayed_);
      return launch();
    }
    request_.program = {replayed_};
    job.environment.merge(process_environment());
    return MPIEMU_LOAD("mpiemu/commands/replay.so", mpiemu_replay)(request_, 1e9);
  }

 private:
  void declare_wrappers(Options& options) {
    const auto wrap = [this](const std::string& command) { request_.launch.wrapper = words_of(command); };
    options.flag("--lldb", [=] { wrap("lldb --"); }, "Run in lldb");
    options.flag("--vgdb", [=] { wrap("valgrind --vgdb=yes --vgdb-error=0"); }, "Run in valgrind, for gdb");
  }

  void declare_ignored(Options& options) {
    // These steer temporary files, of which there are none, or ask for what is so anyway.
    for (const char* name : {"--keep-temps", "--foreground", "--analyze"}) options.flag(name, [] {}, "");
    options.value("--tmpdir", "", [](const std::string&) {}, "");
    for (const char* name : {"--no-privatize", "--trace", "--trace-grouped", "--trace-resource"}) {
      options.flag(name, [=, this] { ignore(name + 1); }, "");
    }
    for (const char* name : {"--trace-comment", "--trace-comment-file"}) {
      options.value(name, "", [=, this](const std::string&) { ignore(name + 1); }, "");
    }
  }

  // SimGrid takes its own options from anywhere in the program's arguments.
  void take_settings_from_program() {
    const auto take = [](const std::string& word, std::string_view prefix, Words& taken) {
      if (word.starts_with(prefix)) taken.push_back(word.substr(prefix.size()));
      return word.starts_with(prefix);
    };
    std::erase_if(request_.program, [&](const std::string& word) {
      return take(word, "--cfg=", settings_) || take(word, "--log=", logs_);
    });
  }

  void apply(const std::string& setting) {
    const std::size_t colon = setting.find(':');
    if (colon == std::string::npos) throw Error("--cfg={}: expected KEY:VALUE", setting);
    const std::string key = setting.substr(0, colon);
    try {
      if (!apply(key, setting.substr(colon + 1)) && warned_.insert(key).second) warn_of_ignored("--cfg=" + setting);
    } catch (const Error& error) {
      throw Error("--cfg={}: {}", key, error.what());
    }
  }

  // Returns false if it has no counterpart. The platform takes those that a file's <config> could give.
  bool apply(const std::string& key, const std::string& value) {
    sim::Job& job = request_.job;
    if (key == "smpi/privatization") return value != "no" && value != "off" && value != "OFF" && value != "0";
    if (key == "smpi/simulate-computation") job.measure_compute = platform::parse_switch(value);
    if (key == "contexts/stack-size") {
      job.stack_size = parse_integer(value, 1) * 1024;
    } else if (key == "tracing/filename" && writes_trace_) {
      trace_file_ = value;
    } else if (key != "smpi/display-timing") {  // which the summary does anyway
      if (!platform::counterpart_of(key, value)) return false;
      if (!value.empty()) job.machine.overrides.push_back(fmt::format("simgrid.{}={}", key, value));
    }
    return true;
  }

  void ignore(const std::string& option) {
    if (warned_.insert(option).second) warn_of_ignored(option);
  }

  Words settings_;
  Words logs_;
  std::string replayed_;
  bool writes_trace_ = false;
  std::string trace_file_;
  std::set<std::string> warned_;
};

}  // namespace
}  // namespace mpiemu::cli

int main(int argc, char** argv) {
  mpiemu::cli::Smpirun command;
  return mpiemu::cli::execute(command, "smpirun", "Run an MPI program on a simulated machine, as SMPI's users do",
                              {argv + 1, argv + argc});
}
