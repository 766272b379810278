#pragma once

#include "calibrate/readers/tables.hpp"

namespace mpiemu::calibrate {

// Finds the runs of McCalpin's STREAM among a job's lines. Each gives its best triad: the bytes of all three arrays,
// and the time of one pass.
class StreamOutput {
 public:
  StreamOutput(const std::string& path, const Labels& labels, std::vector<std::string>& notes)
      : path_(path), labels_(labels), notes_(notes) {}

  // Returns whether the line is STREAM's. It is open if no line feed ends it. Throws Error.
  bool read(const std::string& line, int number, bool is_open);
  std::vector<Sample> finish();
  bool has_seen_a_run() const { return has_seen_a_run_; }

 private:
  struct Run {
    int first_line = 0;
    bool has_heading = false;
    std::optional<int> processes;  // if it ran under MPI
    std::optional<int> threads;    // of each
    bool has_ended = false;
    std::optional<Sample> triad;
  };

  Run& run_at(int number);
  void end_run();
  bool read_heading(const std::string& line, int number);
  bool read_triad(const std::string& cells, int number, bool is_open);
  Setup setup_of(const Run& run) const;
  void note(int number, std::string_view text);

  const std::string& path_;
  const Labels& labels_;
  std::vector<std::string>& notes_;
  bool has_seen_a_run_ = false;
  std::optional<Run> run_;
  std::vector<Sample> samples_;
};

}  // namespace mpiemu::calibrate
