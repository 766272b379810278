#pragma once

#include <list>
#include <map>

#include "trace/calls.hpp"

namespace mpiemu::trace {

// A trace in SimGrid's time-independent format. Its compute is in flops, of which a core of speed 1 does `flops` in a
// second.
class TextTrace final : public Trace {
 public:
  // The path is that of a list of files, or of one file with all ranks' actions. Throws Error.
  TextTrace(const std::string& path, double flops_per_second);
  std::unique_ptr<RankCalls> calls_of(int rank) override;

  const std::string& file_of(int rank) const { return files_[rank]; }
  const std::string* name(const std::string& text) { return &names_.try_emplace(text, text).first->second; }

  double flops;

 private:
  std::vector<std::string> files_;
  std::map<std::string, std::string> names_;
};

// A line's rank, action and values. A comment has none.
std::vector<std::string> fields_of(const std::string& line);

// Turns one rank's actions into calls.
class ActionReader {
 public:
  ActionReader(TextTrace& trace, int rank) : trace_(trace), rank_(rank) {}

  // Adds to the call's compute, or gives it a name and all else. Another rank's line does neither. Throws Error.
  void read(const std::vector<std::string>& fields, Call& call);
  // Between "init" and "finalize".
  bool is_running() const { return is_running_; }

 private:
  const std::string& word();
  double number(double least = 0);
  Count count() { return static_cast<Count>(number()); }
  Time time_of_flops();
  int peer(double least = 0);
  int tag();
  Bytes type_size();
  void read_action(Call& call);
  void read_message(const std::string& name, Call& call);
  void read_wait(bool all, Call& call);
  void read_collective(Collective collective, std::string_view fields, Call& call);

  TextTrace& trace_;
  int rank_;
  const std::vector<std::string>* words_ = nullptr;
  std::size_t at_ = 0;
  Count requests_ = 0;
  bool is_running_ = false;
  Bytes default_type_size_ = 1;
  std::list<Action> open_;
};

}  // namespace mpiemu::trace
