// The files of a time-independent trace.

#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "trace/text/actions.hpp"

namespace mpiemu::trace {
namespace {

// That a trace with this line has at least; 0 if it is no action.
int ranks_for(const std::vector<std::string>& words) {
  constexpr int most_ranks = 1 << 23;
  const std::optional<Count> rank = words.size() > 1 ? parse_number(words.front()) : std::nullopt;
  return rank >= 0 && rank < most_ranks ? static_cast<int>(*rank) + 1 : 0;
}

int ranks_in(const std::string& path) {
  std::ifstream file(path);
  int ranks = 0;
  for (std::string line; std::getline(file, line);) ranks = std::max(ranks, ranks_for(fields_of(line)));
  return ranks;
}

class TextCalls final : public RankCalls {
 public:
  TextCalls(TextTrace& trace, int rank) : path_(trace.file_of(rank)), file_(path_), rank_(rank), reader_(trace, rank) {
    if (!file_) throw Error("cannot read {}, the trace of rank {}", path_, rank);
  }

  bool next(Call& call) override {
    call = {};
    try {
      for (std::string line; call.name == nullptr && std::getline(file_, line);) {
        call.event = ++line_;
        reader_.read(fields_of(line), call);
      }
      if (call.name == nullptr && reader_.is_running()) throw Error("the trace ends without 'finalize'");
    } catch (const Error& error) {
      throw Error("{}:{}: rank {}: {}", path_, line_, rank_, error.what());
    }
    return call.name != nullptr;
  }

 private:
  std::string path_;
  std::ifstream file_;
  int rank_;
  Count line_ = 0;
  ActionReader reader_;
};

}  // namespace

TextTrace::TextTrace(const std::string& path, double flops_per_second) : flops(flops_per_second) {
  namespace fs = std::filesystem;
  std::ifstream file(path);
  Count number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    const std::vector<std::string> words = fields_of(line);
    if (words.empty()) continue;
    if (const int least = ranks_for(words); least > 0) {
      ranks = std::max(ranks, least);
      continue;
    }
    // SimGrid lists the files as seen from where it ran.
    const std::string name = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    const fs::path beside = fs::path(path).parent_path() / name;
    std::error_code ignored;
    files_.push_back(fs::exists(beside, ignored) ? beside.string() : name);
    if (ranks > 0 || !fs::exists(files_.back(), ignored))
      throw Error("{}:{}: this is neither an action, such as '0 init', nor the name of a file", path, number);
  }
  if (files_.empty()) files_.assign(ranks, path);
  // A list of one file stands for all the ranks that have actions there.
  if (files_.size() == 1 && ranks == 0)
    files_.assign(std::max(ranks_in(files_.front()), 1), std::string(files_.front()));
  ranks = static_cast<int>(files_.size());
  if (ranks == 0) throw Error("{} is empty", path);
}

std::unique_ptr<RankCalls> TextTrace::calls_of(int rank) { return std::make_unique<TextCalls>(*this, rank); }

}  // namespace mpiemu::trace
