#include "services/communicator.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace mpiemu::services {
namespace {

const char* maker(const ApiFunction* function) { return function != nullptr ? function->name : "a split"; }

}  // namespace

Communicators::Communicators(const platform::Machine& machine, selectors::Selection& selection,
                             observe::Observers& observers)
    : machine_(&machine),
      selection_(&selection),
      observers_(&observers),
      world_(std::make_shared<Communicator>(port::world_communicator,
                                            port::Group::strided(0, 1, static_cast<int>(machine.ranks.size())),
                                            "MPI_COMM_WORLD")) {}

const std::shared_ptr<Communicator>& Communicators::find_other(port::CommunicatorId id, int world_rank) {
  if (id != port::self_communicator) return others_.at(id);
  std::shared_ptr<Communicator>& self = selves_[world_rank];
  if (!self) self = std::make_shared<Communicator>(id, port::Group::strided(world_rank, 1, 1), "MPI_COMM_SELF");
  return self;
}

void Communicators::prepare_for_collectives(Communicator& communicator, int boundary) {
  const auto nodes_of = [&](int first, int end) {
    std::vector<int> nodes(end - first);
    for (int rank = first; rank < end; ++rank)
      nodes[rank - first] = machine_->ranks[communicator.group.world_rank(rank)].node;
    return nodes;
  };
  const int size = communicator.group.size();
  if (!communicator.stack) communicator.stack = selection_->stack_for(communicator.shape.emplace(nodes_of(0, size)));
  if (boundary == 0 || communicator.inter_stack) return;
  communicator.sides = {colls::Shape(nodes_of(0, boundary)), colls::Shape(nodes_of(boundary, size))};
  communicator.inter_stack = selection_->stack_for(communicator.sides[0], &communicator.sides[1]);
}

port::Communicator Communicators::twin(Communicator& parent, int world_rank, const ApiFunction* function) {
  const int rank = *parent.group.rank_of(world_rank);
  const auto [entry, is_new] =
      parent.twins.try_emplace(parent.sequence().next_call(rank), next_id_, parent.group.size());
  if (is_new) add(parent.group, maker(function));
  const port::CommunicatorId id = entry->second.first;
  if (--entry->second.second == 0) parent.twins.erase(entry);
  return {id, parent.group, rank};
}

const Communicator* Communicators::find_assumed(int number) const {
  const auto found = assumed_.find(number);
  return found == assumed_.end() ? nullptr : found->second;
}

const Communicator& Communicators::assume(int number, port::Group group) {
  return *(assumed_[number] = add(std::move(group), "the trace").get());
}

void Communicators::release(port::CommunicatorId id) {
  if (--others_.at(id)->holders == 0) others_.erase(id);
}

const std::shared_ptr<Communicator>& Communicators::add(port::Group group, const char* made_by) {
  constexpr port::CommunicatorId most = INT32_MAX / channel_count - 1;
  if (next_id_ == most) throw Error("the program has made {} communicators, which is the limit", most);
  const port::CommunicatorId id = next_id_++;
  std::string name = fmt::format("communicator {} (from {})", id, made_by);
  observers_->tell(&observe::PortObserver::made, id, group);
  return others_[id] = std::make_shared<Communicator>(id, std::move(group), std::move(name));
}

std::optional<port::Communicator> Communicators::grant(Communicator& parent, CollectiveInstance& instance, int rank) {
  if (instance.grants.empty()) {
    const std::vector<SplitKey>& keys = instance.keys;
    std::vector<int> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int each) { return std::pair(keys[each].colour, keys[each].key); });
    instance.grants.resize(order.size());
    for (auto first = order.begin(), end = first; first != order.end(); first = end) {
      const int colour = keys[*first].colour;
      end = std::find_if(first, order.end(), [&](int each) { return keys[each].colour != colour; });
      if (colour < 0) continue;
      std::vector<int> members;
      for (auto each = first; each != end; ++each) {
        instance.grants[*each] = {next_id_, static_cast<int>(members.size())};
        members.push_back(parent.group.world_rank(*each));
      }
      add(port::Group::of(std::move(members)), maker(instance.function));
    }
  }
  if (instance.keys[rank].colour < 0) return std::nullopt;
  const auto [id, new_rank] = instance.grants[rank];
  return port::Communicator{id, others_.at(id)->group, new_rank};
}

const std::shared_ptr<Communicator>& Communicators::among(port::CommunicatorId parent, int tag,
                                                          const port::Group& group, const ApiFunction* function) {
  const int first = group.world_rank(0);
  auto [found, end] = forming_.equal_range(first);
  found = std::find_if(found, end, [&](const auto& entry) {
    const Forming& open = entry.second;
    return open.parent == parent && open.tag == tag && others_.at(open.id)->group == group;
  });
  if (found == end) {
    const port::CommunicatorId id = add(group, maker(function))->id;
    found = forming_.emplace(first, Forming{parent, tag, id, group.size()});
  }
  const port::CommunicatorId id = found->second.id;
  if (--found->second.missing == 0) forming_.erase(found);
  return others_.at(id);
}

}  // namespace mpiemu::services
