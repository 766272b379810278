#include <fmt/format.h>

#include <filesystem>
#include <numeric>

#include "base/files.hpp"
#include "observe/built_in.hpp"
#include "observe/observers.hpp"

namespace mpiemu::observe {
namespace {

// SimGrid's own numbers.
constexpr int byte_type = 6;
const std::map<Bytes, int> types = {{1, byte_type}, {2, 3}, {4, 1}, {8, 0}, {16, 26}};  // by size
constexpr int any_source = -555;
constexpr int any_tag = -444;

class TextTrace final : public PortObserver {
 public:
  TextTrace(std::string path, const platform::Machine& machine, host::Host& host)
      : path_(std::move(path)),
        machine_(&machine),
        host_(&host),
        sharers_(core_sharers(machine)),
        ranks_(machine.ranks.size()) {}

  bool follows_messages() const override { return false; }
  void answered(int /*rank*/, port::Reply /*answer*/, Time /*now*/) override {}
  void made(port::CommunicatorId /*communicator*/, const port::Group& /*group*/) override {}

  void commanded(int rank, port::Command command, Time /*now*/) override {
    rank_ = rank;
    command.visit([this](const auto& what, auto... /*items*/) { this->write(what); });
  }

  // A sleep is told as such first.
  void spent(int rank, const Call& call, Time start, Time end) override {
    if (call.function != nullptr) return;
    Rank& own = ranks_[rank];
    const Time slept = std::min(own.asleep, end - start);
    own.asleep -= slept;
    own.computed += end - start - slept;
  }

  void report(Result& result) override {
    if (!result.completed) return;
    if (!obstacle_.empty())
      return result.notes.push_back(
          fmt::format("{} is not written, since its format has no {}; --record has", path_, obstacle_));
    const std::filesystem::path folder = std::filesystem::absolute(path_ + "_files");
    std::filesystem::create_directories(folder);
    std::string list;
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
      const std::string file = folder / fmt::format("rank-{}.txt", rank);
      write_file(file, ranks_[rank].text);
      list += file + '\n';
    }
    write_file(path_, list);
  }

 private:
  struct Rank {
    std::string text;
    Time computed{};  // since the last action
    Time asleep{};
    std::map<port::RequestId, std::string> waits;  // what completes each open request
  };

  void add(std::string_view action) {
    Rank& own = ranks_[rank_];
    const double speed = machine_->platform.flops_of(machine_->ranks[rank_].node) / sharers_[rank_];
    if (own.computed > Time{})
      own.text += fmt::format("{} compute {:.10g}\n", rank_, to_seconds(std::exchange(own.computed, {})) * speed);
    own.text += fmt::format("{} {}\n", rank_, action);
  }

  bool takes(port::CommunicatorId communicator) {
    if (communicator != port::world_communicator) obstacle_ = "other communicator than MPI_COMM_WORLD";
    return obstacle_.empty();
  }

  template <typename Other>
  void write(const Other& /*other*/) {
    if (port::Operation<Other>) obstacle_ = "windows, files or GPUs";
  }
  void write(const port::Initialize& /*initialize*/) { add("init"); }
  void write(const port::Finalize& /*finalize*/) { add("finalize"); }
  void write(const port::Sleep& sleep) {
    add(fmt::format("sleep {}", to_seconds(sleep.duration)));
    ranks_[rank_].asleep += sleep.duration;
  }

  void write(const port::Send& send) {
    const port::Envelope& to = send.envelope;
    if (!takes(to.communicator)) return;
    add(fmt::format("{}{}send {} {} {} {}", send.blocking ? "" : "i",
                    send.mode == port::SendMode::synchronous ? "s" : "", to.peer, to.tag, send.bytes, byte_type));
    // A buffered send holds nobody up.
    if (!send.blocking && send.mode != port::SendMode::buffered)
      ranks_[rank_].waits[send.request] = fmt::format("wait {} {} {}", rank_, to.peer, to.tag);
  }

  void write(const port::Receive& receive) {
    const port::Envelope& from = receive.envelope;
    if (!takes(from.communicator)) return;
    const int source = from.peer == port::any_source ? any_source : from.peer;
    const int tag = from.tag == port::any_tag ? any_tag : from.tag;
    add(fmt::format("irecv {} {} {} {}", source, tag, receive.capacity, byte_type));
    ranks_[rank_].waits[receive.request] = fmt::format("wait {} {} {}", source, rank_, tag);
  }

  void write(const port::Collect& collect) {
    if (collect.status.cancelled) obstacle_ = "cancelled messages";
    const auto wait = ranks_[rank_].waits.extract(collect.collected);
    if (wait) add(wait.mapped());
  }

  // Of one block, or of each rank's.
  std::vector<Count> counts_of(const Blocks& blocks, bool of_each_rank, Bytes unit) const {
    std::vector<Count> copy, counts(of_each_rank ? ranks_.size() : 1, blocks.count);
    if (of_each_rank && !blocks.counts.empty())
      std::ranges::copy(host_->fetch(rank_, blocks.counts, copy), counts.begin());
    for (Count& count : counts) count *= blocks.element_size / unit;
    return counts;
  }

  std::string fields_of(const CollectiveArguments& call) const {
    using enum Collective;
    const auto text = [&](const Blocks& blocks, bool of_each_rank = false, Bytes unit = 1) {
      return fmt::to_string(fmt::join(counts_of(blocks, of_each_rank, unit), " "));
    };
    // Some selectors go by a reduction's number of elements.
    const Bytes unit = types.contains(call.input.element_size) ? call.input.element_size : 1;
    const int type = types.at(unit);
    const auto sum = [&](const Blocks& blocks) {
      const std::vector<Bytes> sizes = counts_of(blocks, true, 1);
      return std::accumulate(sizes.begin(), sizes.end(), Bytes{0});
    };
    const Blocks &in = call.input, &out = call.output;
    switch (call.collective) {
      case barrier: return "barrier";
      case bcast: return fmt::format("bcast {} {}", text(out), call.root);
      case reduce: return fmt::format("reduce {} 0 {} {}", text(in, false, unit), call.root, type);
      case allreduce:
      case scan:
      case exscan: return fmt::format("{} {} 0 {}", name_of(call.collective), text(in, false, unit), type);
      case alltoall:
      case allgather: return fmt::format("{0} {1} {1}", name_of(call.collective), text(out));
      case gather: return fmt::format("gather {0} {0} {1}", text(in), call.root);
      case scatter: return fmt::format("scatter {0} {0} {1}", text(out), call.root);
      case allgatherv: return fmt::format("allgatherv {} {}", text(in), text(out, true));
      case gatherv: return fmt::format("gatherv {} {} {}", text(in), text(out, true), call.root);
      case scatterv: return fmt::format("scatterv {} {} {}", text(in, true), text(out), call.root);
      case alltoallv:
      case alltoallw: return fmt::format("alltoallv {} {} {} {}", sum(in), text(in, true), sum(out), text(out, true));
      case reduce_scatter:
      case reduce_scatter_block: return fmt::format("reducescatter {} 0 {}", text(in, true, unit), type);
    }
    return "";
  }

  void write(const port::CollectiveCall& call) {
    if (!call.arguments.blocking) obstacle_ = "non-blocking collectives";
    if (takes(call.communicator)) add(fields_of(call.arguments));
  }

  std::string path_;
  const platform::Machine* machine_;
  host::Host* host_;
  std::vector<double> sharers_;
  std::vector<Rank> ranks_;
  int rank_ = 0;  // whose command is in hand
  std::string obstacle_;
};

}  // namespace

std::unique_ptr<Observer> make_text_trace(const std::string& path, const platform::Machine& machine, host::Host& host) {
  return std::make_unique<TextTrace>(path, machine, host);
}

}  // namespace mpiemu::observe
