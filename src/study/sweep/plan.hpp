#pragma once

#include "sim/job.hpp"

namespace mpiemu::study {

// The points of a sweep: every combination of the axes' values, with the last axis varying fastest.
class SweepPlan {
 public:
  struct Axis {
    std::string key;
    std::vector<std::string> values;
  };

  // Each throws Error.
  void add_axis(Axis axis);
  void add_axis(const std::string& assignment);  // KEY=A,B,...
  sim::Job job_at(sim::Job job, std::size_t point) const;
  // With the point's value for each varied key in braces.
  std::vector<std::string> program_at(std::vector<std::string> program, std::size_t point) const;

  const std::vector<Axis>& axes() const { return axes_; }
  std::size_t size() const { return size_; }
  // For each axis, the position of the point's value.
  std::vector<std::size_t> coordinates(std::size_t point) const;
  std::vector<std::string> values(std::size_t point) const;

 private:
  std::vector<Axis> axes_;
  std::size_t size_ = 1;
};

// A study file as the command line that it stands for. Its paths start from its own folder.
struct StudyFile {
  std::string description;
  std::vector<SweepPlan::Axis> axes;
  std::vector<std::string> options;
  std::vector<std::string> program;
};

// Throws Error, naming the file and the key.
StudyFile read_study(const std::string& path);

}  // namespace mpiemu::study
