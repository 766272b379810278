#pragma once

#include <list>

#include "base/draft.hpp"
#include "observe/result.hpp"
#include "sim/job.hpp"

namespace mpiemu::launch {

// Throws Error if the run has read the file, as far as its job asked to be told.
void require_unread(const std::string& output, const observe::Result& result);

// Keeps what a simulation writes out of sight until it is known how the run has ended, since the process that writes it
// may crash.
class StagedOutputs {
 public:
  // Changes the job to write drafts. Throws Error, as publish() does.
  explicit StagedOutputs(sim::Job& job);

  // What a run wrote before it deadlocked or aborted is of use, but replaces nothing. After a signal, nothing is kept.
  void publish(const observe::Result& result) const;

 private:
  struct Staged {
    explicit Staged(const std::string& path) : target(path), draft(path), written(draft.enclose()) {}

    std::string target;
    Draft draft;
    std::string written;
  };

  std::list<Staged> outputs_;
};

}  // namespace mpiemu::launch
