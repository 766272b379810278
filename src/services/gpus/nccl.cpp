#include "services/gpus/nccl.hpp"

#include <fmt/core.h>

#include "services/gpus/rounds.hpp"

namespace mpiemu::services {
namespace {

using Members = std::vector<DeviceTask*>;

std::vector<platform::Location> places_of(const Members& members) {
  std::vector<platform::Location> places;
  for (const DeviceTask* const task : members) places.push_back(task->place(task->nccl().member.device));
  return places;
}

// All inputs are read before any output is written, so that they may be the same memory.
void move_data(transport::RankMemory& memory, const Members& members) {
  const port::NcclCall& call = members[0]->nccl();
  const bool combines =
      call.kind == NcclKind::reduce || call.kind == NcclKind::all_reduce || call.kind == NcclKind::reduce_scatter;
  const Bytes input_size = call.bytes * (call.kind == NcclKind::reduce_scatter ? std::ssize(members) : 1);
  if (input_size == 0) return;
  std::vector<std::byte> result;
  for (int member = 0; const DeviceTask* const task : members) {
    const bool gives =
        call.kind == NcclKind::send ? member == 0 : call.kind != NcclKind::broadcast || member == call.root;
    ++member;
    if (!gives) continue;
    const std::byte* const input = memory.view(task->client->rank, task->nccl().input, input_size);
    if (combines && !result.empty()) {
      port::combine(call.built_in, call.element, input, result.data(), input_size);
    } else {
      result.insert(result.end(), input, input + input_size);
    }
  }
  if (call.averages) port::divide(call.element, result.data(), input_size, static_cast<int>(members.size()));
  for (int member = 0; const DeviceTask* const task : members) {
    const bool takes = call.kind == NcclKind::send ? member == 1 : call.kind != NcclKind::reduce || member == call.root;
    const bool takes_a_part = call.kind == NcclKind::reduce_scatter;
    if (takes)
      memory.write(task->client->rank, task->nccl().output, result.data() + (takes_a_part ? member * call.bytes : 0),
                   takes_a_part ? call.bytes : std::ssize(result));
    ++member;
  }
}

const char* function_of(NcclKind collective) {
  switch (collective) {
    case NcclKind::broadcast: return "ncclBroadcast";
    case NcclKind::reduce: return "ncclReduce";
    case NcclKind::all_reduce: return "ncclAllReduce";
    case NcclKind::all_gather: return "ncclAllGather";
    default: return "ncclReduceScatter";
  }
}

// Takes an operation through its rounds, and deletes itself.
class Operation final : engine::Event {
 public:
  Operation(Cluster& cluster, Members members)
      : cluster_(&cluster),
        gpus_(&*cluster.platform().gpus),
        members_(std::move(members)),
        places_(places_of(members_)),
        rounds_(members_[0]->nccl(), places_, *gpus_) {
    cluster.events.schedule(cluster.events.now() + gpus_->nccl_launch, *this);
  }

  const char* algorithm() const { return rounds_.algorithm(); }

 private:
  void fire() override {
    if (--open_ > 0) return;
    while (open_ == 0 && round_ < rounds_.count()) {
      for (const Rounds::Hop& hop : rounds_.hops(round_++)) start(hop);
    }
    if (open_ > 0) return;
    move_data(cluster_->host, members_);
    for (DeviceTask* const task : members_) task->fire();
    delete this;
  }

  // Without GPUDirect, what leaves a node goes through both hosts.
  void start(const Rounds::Hop& hop) {
    network::Transfer transfer{places_[hop.from], places_[hop.to], hop.bytes, gpus_->memory_bandwidth,
                               gpus_->nccl_step};
    if (transfer.from.node != transfer.to.node && gpus_->direct_limit < 0) {
      transfer.from.device = transfer.to.device = -1;
      transfer.limit = gpus_->pageable_rate;
      transfer.delay += 2 * gpus_->copy_latency;
    }
    ++open_;
    cluster_->observers.tell(&observe::Observer::sent, members_[hop.from]->client->rank, members_[hop.to]->client->rank,
                             hop.bytes);
    cluster_->transfer(transfer, *this);
  }

  Cluster* cluster_;
  const platform::Gpus* gpus_;
  Members members_;
  std::vector<platform::Location> places_;
  Rounds rounds_;
  int round_ = 0;
  int open_ = 1;
};

}  // namespace

void Nccl::arrive(DeviceTask& task) {
  const port::NcclCall& call = task.nccl();
  const port::NcclMember& me = call.member;
  const bool sends = call.kind == NcclKind::send;
  const bool is_transfer = call.is_transfer();
  Queues& queues = queues_[is_transfer ? Key{me.communicator, sends ? me.rank : call.peer, sends ? call.peer : me.rank}
                                       : Key{me.communicator, -1, -1}];
  if (queues.waiting.empty()) queues.waiting.resize(is_transfer ? 2 : me.size);
  const auto refuse = [&](std::string_view why) {
    cluster_->fail(1, fmt::format("rank {}: the members of an NCCL communicator {}", task.client->rank, why));
  };
  if (!is_transfer && me.size != std::ssize(queues.waiting)) return refuse("disagree on their number");
  std::deque<DeviceTask*>& own = queues.waiting[is_transfer ? static_cast<int>(!sends) : me.rank];
  queues.present += own.empty() ? 1 : 0;
  own.push_back(&task);
  if (queues.present < std::ssize(queues.waiting)) return;
  Members members;
  for (std::deque<DeviceTask*>& each : queues.waiting) {
    members.push_back(each.front());
    each.pop_front();
    queues.present -= each.empty() ? 1 : 0;
    const port::NcclCall& other = members.back()->nccl();
    if (other.bytes != call.bytes || (!is_transfer && (other.kind != call.kind || other.root != call.root)))
      return refuse("made calls that differ in kind, size or root");
  }
  if (call.kind == NcclKind::join) {
    for (DeviceTask* const member : members) cluster_->events.schedule(cluster_->events.now(), *member);
    return;
  }
  const Operation* const operation = new Operation(*cluster_, std::move(members));
  if (call.is_collective()) ++calls[{function_of(call.kind), operation->algorithm()}];
}

}  // namespace mpiemu::services
