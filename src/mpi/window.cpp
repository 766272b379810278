#include "mpi/window.hpp"

#include <limits>

#include "mpi/api.h"
#include "mpi/messages.hpp"

namespace mpiemu::mpi {
namespace {

constexpr int posted_tag = 1;
constexpr int completed_tag = 2;

template <typename Map, typename Visit>
void for_each_target(Map& targets, std::optional<int> only, Visit visit) {
  const auto [first, end] = only ? targets.equal_range(*only) : std::pair(targets.begin(), targets.end());
  for (auto each = first; each != end; ++each) visit(each->first, each->second);
}

}  // namespace

Window::Window(Rank& self, MPI_Comm own, const Memory& exposed) : memory(exposed), self_(&self), comm_(own) {
  const Bytes size = memory.flavour == MPI_WIN_FLAVOR_DYNAMIC ? std::numeric_limits<Bytes>::max() : memory.size;
  perform(self, use_service(port::Expose{comm().id, reinterpret_cast<Address>(memory.base), size, memory.unit,
                                         reinterpret_cast<Address>(memory.shared.data()), std::ssize(memory.shared)}));
  perform(self, api::Barrier(self, comm_));
}

void Window::close() {
  const bool holds_a_lock =
      std::ranges::any_of(targets_, [](const auto& each) { return each.second.lock != Lock::none; });
  if (holds_a_lock || all_locked_ || started_ || exposure_) throw MpiError(MPI_ERR_RMA_SYNC, "an epoch is still open");
  self_->port.post(port::Conceal{comm().id});
  fence(0);
  self_->comms.take(comm_);
}

Window::Target& Window::target_at(int rank) {
  if (rank < 0 || rank >= comm().size())
    throw MpiError(MPI_ERR_RANK, "the target is rank {}, but the window has ranks 0 to {}", rank, comm().size() - 1);
  return targets_[rank];
}

std::shared_ptr<Operation> Window::post_access(port::Access access, std::vector<port::Segment> runs,
                                               std::unique_ptr<Staging> staging) {
  access.window = comm().id;
  Target& target = target_at(access.target);
  // An answer confirms everything before it.
  target.is_unconfirmed = !access.is_answered();
  const auto start = [access, segments = std::move(runs)](port::Port& port) {
    return port.start(access, std::span(segments));
  };
  const auto operation = std::make_shared<Operation>(nullptr, Operation::Service{start}, std::move(staging));
  operation->start(*self_, false);
  return target.open.emplace_back(operation);
}

std::shared_ptr<Operation> Window::start(port::Access access, std::vector<port::Segment> runs,
                                         std::unique_ptr<Staging> staging) {
  const bool is_locked = target_at(access.target).lock != Lock::none;
  if (!is_locked && all_locked_ == Lock::held) {
    lock(access.target, false, 0);
  } else if (!is_locked && !all_locked_ && !is_fenced_ &&
             !(started_ && std::ranges::binary_search(*started_, access.target))) {
    throw MpiError(MPI_ERR_RMA_SYNC, "rank {} is in no access epoch: it needs a fence, a start or a lock",
                   access.target);
  }
  return post_access(access, std::move(runs), std::move(staging));
}

// Waits for the operations under way, and forgets targets of which there is nothing more to know.
void Window::settle(std::optional<int> target) {
  std::vector<std::shared_ptr<Operation>> open;
  for_each_target(targets_, target, [&](int, Target& each) {
    std::ranges::move(std::exchange(each.open, {}), std::back_inserter(open));
  });
  self_->awaited.clear();
  for (const auto& operation : open) operation->add_pending(*self_, self_->awaited);
  await(*self_, port::Need::all, port::WaitMode::block);
  for (const auto& operation : open) operation->conclude(*self_, MPI_STATUS_IGNORE);
  if (!target)
    std::erase_if(targets_,
                  [](const auto& each) { return each.second.lock == Lock::none && !each.second.is_unconfirmed; });
  for (const auto& operation : open) operation->require_success();
}

void Window::flush(std::optional<int> target, bool remotely) {
  if (target) target_at(*target);
  bool has_work = false;
  for_each_target(targets_, target, [&](int rank, const Target& each) {
    if (remotely && each.is_unconfirmed) request(rank, Kind::flush);
    has_work |= !each.open.empty();
  });
  // A loop that flushes while it waits for another rank's put must let time pass.
  has_work ? settle(target) : poll(*self_);
}

void Window::fence(int assertion) {
  for_each_target(targets_, std::nullopt, [&](int rank, const Target& each) {
    if (each.is_unconfirmed) request(rank, Kind::flush);
  });
  settle(std::nullopt);
  perform(*self_, api::Barrier(*self_, comm_));
  is_fenced_ = (assertion & MPI_MODE_NOSUCCEED) == 0;
}

std::vector<int> Window::ranks_of(const port::Group& group) const {
  std::vector<int> ranks;
  for (int member = 0; member < group.size(); ++member) {
    const std::optional<int> rank = comm().group.rank_of(group.world_rank(member));
    if (!rank) throw MpiError(MPI_ERR_GROUP, "the group is not part of the window's");
    ranks.push_back(*rank);
  }
  std::ranges::sort(ranks);
  return ranks;
}

Operation Window::signals(const std::vector<int>& ranks, int tag, bool sends) {
  const Items nothing(*self_, nullptr, 0, MPI_BYTE);
  std::vector<Operation> parts;
  for (const int rank : ranks) {
    const Peer peer{self_->comm(comm_), rank, tag};
    parts.push_back(sends ? sending(nothing, peer) : receiving(nothing, peer));
  }
  return together(std::move(parts));
}

void Window::post(const port::Group& origins, int assertion) {
  if (exposure_) throw MpiError(MPI_ERR_RMA_SYNC, "the window has been posted already");
  const std::vector<int> ranks = ranks_of(origins);
  std::vector<Operation> parts;
  parts.push_back(signals(ranks, completed_tag, false));
  if ((assertion & MPI_MODE_NOCHECK) == 0) parts.push_back(signals(ranks, posted_tag, true));
  exposure_.emplace(together(std::move(parts))).start(*self_, false);
}

void Window::start_epoch(const port::Group& targets, int assertion) {
  if (started_) throw MpiError(MPI_ERR_RMA_SYNC, "an access epoch has been started already");
  started_ = ranks_of(targets);
  if ((assertion & MPI_MODE_NOCHECK) == 0) perform(*self_, signals(*started_, posted_tag, false));
}

void Window::complete_epoch() {
  if (!started_) throw MpiError(MPI_ERR_RMA_SYNC, "no access epoch has been started");
  const std::vector<int> targets = *std::exchange(started_, std::nullopt);
  flush(std::nullopt, true);
  perform(*self_, signals(targets, completed_tag, true));
}

bool Window::end_exposure(port::WaitMode mode) {
  if (!exposure_) throw MpiError(MPI_ERR_RMA_SYNC, "the window has not been posted");
  self_->awaited.clear();
  exposure_->add_pending(*self_, self_->awaited);
  if (!self_->awaited.empty() && !await(*self_, port::Need::all, mode)) return false;
  std::exchange(exposure_, std::nullopt)->finish(*self_, MPI_STATUS_IGNORE);
  return true;
}

// Locking all takes each lock when it is first needed, unless loads and stores can reach that memory.
void Window::lock(std::optional<int> target, bool exclusive, int assertion) {
  const Lock kind = (assertion & MPI_MODE_NOCHECK) != 0 ? Lock::assumed : Lock::held;
  if (target ? target_at(*target).lock != Lock::none : all_locked_.has_value())
    throw MpiError(MPI_ERR_RMA_SYNC, "this rank holds that lock already");
  if (!target) all_locked_ = kind;
  const bool takes_all = !target && shared;
  const int first = takes_all ? 0 : target.value_or(comm().rank);
  for (int rank = first; rank < (takes_all ? comm().size() : first + 1); ++rank) {
    target_at(rank).lock = kind;
    if (kind == Lock::held) request(rank, exclusive ? Kind::lock_exclusive : Kind::lock_shared);
  }
  settle(target);
}

void Window::unlock(std::optional<int> target) {
  if (target ? target_at(*target).lock == Lock::none : !all_locked_)
    throw MpiError(MPI_ERR_RMA_SYNC, "this rank does not hold that lock");
  if (!target) all_locked_.reset();
  for_each_target(targets_, target, [&](int rank, Target& each) {
    if (std::exchange(each.lock, Lock::none) == Lock::held) request(rank, Kind::unlock);
  });
  flush(target, true);
}

}  // namespace mpiemu::mpi
