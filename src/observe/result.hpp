#pragma once

#include <array>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/collective.hpp"
#include "base/energy.hpp"
#include "base/file_log.hpp"
#include "observe/details.hpp"

namespace mpiemu::observe {

// What a run predicted.
struct Result {
  struct Function {
    std::string name;
    Count calls = 0;  // by all ranks together
    Time time{};      // mean over ranks
  };
  struct Protocol {
    std::string name;  // such as "pamid eager"
    Count messages = 0;
    Bytes bytes = 0;
  };
  struct Algorithm {
    std::string collective;
    std::string algorithm;
    Count calls = 0;
  };

  struct Stages {
    Time startup;
    Time main;
    Time shutdown;
  };
  struct Region {
    int level = 0;  // of MPI_Pcontrol
    // The most of any rank.
    Time time{};
    Count entries = 0;
  };

  int exit_status = 0;
  bool completed = true;  // false if the program failed in any way, when the times are those reached so far
  Time predicted{};       // when the last rank ended
  // Means over ranks.
  Time compute{};
  Time mpi{};
  Time sleep{};

  std::string platform;
  std::string selector;
  int ranks = 0;
  int nodes = 0;             // that hold a rank
  std::string compute_mode;  // measured, none, reused or recorded
  std::string isolation;     // fiber or process, if a program ran
  std::string isolation_reason;
  bool flow_network = false;

  Count messages = 0;
  Bytes bytes = 0;
  std::vector<Function> functions;  // costliest first
  std::vector<Protocol> protocols;
  std::vector<Algorithm> algorithms;
  std::vector<std::string> settings;  // environment variables that changed the model, as NAME=VALUE
  std::vector<std::string> notes;
  std::string failure;  // why the run did not complete; it may have several lines
  std::optional<Details> details;

  std::optional<Stages> stages;
  std::vector<Region> regions;
  double uncertainty = 0;                    // that the host's noise gives `predicted`, as a share of it
  std::optional<std::array<Time, 2>> range;  // of repeated runs
  int repeats = 0;
  bool has_threads = false;
  double host_core_rate = 0;  // if the job asks
  // What the prediction rests on.
  std::vector<std::string> calibrated;
  std::vector<std::string> guessed;
  // What the run was seen to use, if the job asks. Only the process that launched it has the files.
  std::vector<std::string> variables_read;
  UsedFiles files;
  std::set<PluginCall> plugin_calls;
  std::optional<Count> seed;  // if anything was drawn from it
  bool has_noise = false;
  bool is_scattered = false;
  bool simgrid_network = false;
  std::string network_reason;  // why the platform has chosen that
  std::optional<Energy> energy;

  const char* network_mode() const { return simgrid_network ? "simgrid" : flow_network ? "flow" : "hybrid"; }
  // By a crash or an interruption.
  bool was_cut_off() const { return exit_status > 128 && exit_status <= 128 + SIGRTMAX; }
  // For a failure that shows only once the simulation is over.
  void fail(int status, std::string cause) {
    exit_status = status;
    completed = false;
    failure = std::move(cause);
    details.reset();
  }
};

}  // namespace mpiemu::observe
