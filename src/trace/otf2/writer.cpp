#include "trace/otf2/writer.hpp"

#include <filesystem>
#include <numeric>
#include <utility>

#include "trace/otf2/common.hpp"

namespace mpiemu::trace {
namespace {

namespace fs = std::filesystem;
using Kind = Action::Kind;

// For other tools: all that the buffer holds for the communicator's ranks.
std::uint64_t bytes_of(const Action::Side& side, int ranks) {
  const Count count = std::accumulate(side.counts.begin(), side.counts.end(), Count{0});
  return count * side.element_size * (side.counts.size() == 1 ? ranks : 1);
}

}  // namespace

Otf2Writer::Otf2Writer(const std::string& folder, int ranks, double core_speed)
    : folder_(fs::absolute(folder)), draft_(folder_) {
  first_otf2_error() = OTF2_SUCCESS;
  archive_ = trace_open(draft_.path().c_str(), ranks);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
  OTF2_Archive_OpenEvtFiles(archive_);
  OTF2_Archive_SetProperty(archive_, "MPIEMU::CORE_SPEED", fmt::format("{}", core_speed).c_str(), true);
  check();
  for (int rank = 0; rank < ranks; ++rank) writers_.push_back(OTF2_Archive_GetEvtWriter(archive_, rank));
}

Otf2Writer::~Otf2Writer() {
  if (archive_ != nullptr) OTF2_Archive_Close(archive_);
}

void Otf2Writer::check() const {
  if (first_otf2_error() != OTF2_SUCCESS)
    throw Error("cannot write the trace {}: {}", folder_, OTF2_Error_GetDescription(first_otf2_error()));
}

std::uint32_t Otf2Writer::region(const char* name) {
  const auto [entry, is_new] = regions_.try_emplace(name, region_names_.size());
  if (is_new) region_names_.push_back(name);
  return entry->second;
}

void Otf2Writer::enter(int rank, Time time, const char* name) {
  OTF2_EvtWriter_Enter(writers_[rank], nullptr, time.count(), region(name));
}

void Otf2Writer::leave(int rank, Time time, const char* name) {
  OTF2_EvtWriter_Leave(writers_[rank], nullptr, time.count(), region(name));
  last_ = std::max(last_, time);
}

void Otf2Writer::start(int rank, Time time, const Action& action) {
  OTF2_EvtWriter* const out = writers_[rank];
  const auto at = static_cast<OTF2_TimeStamp>(time.count());
  const auto note = [&](TraceParameter parameter, Count value) {
    OTF2_EvtWriter_ParameterInt(out, nullptr, at, parameter, value);
  };
  const bool blocks = action.request == Action::blocking;
  if (action.flags != 0) note(parameter_flags, action.flags);
  if (action.kind == Kind::send && blocks)
    OTF2_EvtWriter_MpiSend(out, nullptr, at, action.peer, action.communicator, action.tag, action.bytes);
  if (action.kind == Kind::send && !blocks) {
    OTF2_EvtWriter_MpiIsend(out, nullptr, at, action.peer, action.communicator, action.tag, action.bytes,
                            action.request);
  }
  if (action.kind == Kind::receive && !blocks) OTF2_EvtWriter_MpiIrecvRequest(out, nullptr, at, action.request);
  if (action.kind == Kind::probe) {
    note(parameter_probed_communicator, action.communicator);
    note(parameter_probed_source, action.peer);
    note(parameter_probed_tag, action.tag);
  }
  if (action.kind == Kind::collective) {
    note(parameter_input_size, action.input.element_size);
    for (const Count count : action.input.counts) note(parameter_input_count, count);
    note(parameter_output_size, action.output.element_size);
    for (const Count count : action.output.counts) note(parameter_output_count, count);
    if (action.ignored_count != 0) note(parameter_ignored_count, action.ignored_count);
    if (action.bytes != 0) note(parameter_packed_bytes, action.bytes);
    if (!blocks) OTF2_EvtWriter_NonBlockingCollectiveRequest(out, nullptr, at, action.request);
  }
  if (blocks && (action.kind == Kind::collective || action.kind == Kind::make_communicator))
    OTF2_EvtWriter_MpiCollectiveBegin(out, nullptr, at);
}

void Otf2Writer::finish(int rank, Time time, const Action& action, int ranks_in_communicator, bool cancelled) {
  OTF2_EvtWriter* const out = writers_[rank];
  const auto at = static_cast<OTF2_TimeStamp>(time.count());
  const bool blocks = action.request == Action::blocking;
  if (cancelled) {
    OTF2_EvtWriter_MpiRequestCancelled(out, nullptr, at, action.request);
  } else if (action.kind == Kind::send) {
    if (!blocks) OTF2_EvtWriter_MpiIsendComplete(out, nullptr, at, action.request);
  } else if (action.kind == Kind::receive) {
    if (blocks) OTF2_EvtWriter_MpiRecv(out, nullptr, at, action.peer, action.communicator, action.tag, action.bytes);
    if (!blocks)
      OTF2_EvtWriter_MpiIrecv(out, nullptr, at, action.peer, action.communicator, action.tag, action.bytes,
                              action.request);
  } else {
    const OTF2_CollectiveOp operation = action.kind == Kind::collective
                                            ? otf2_operations[static_cast<std::size_t>(action.collective)]
                                            : OTF2_CollectiveOp{OTF2_COLLECTIVE_OP_CREATE_HANDLE};
    const std::uint32_t root = trace_root(operation, action.peer);
    const std::uint64_t sent = bytes_of(action.input, ranks_in_communicator);
    const std::uint64_t received = bytes_of(action.output, ranks_in_communicator);
    if (blocks) OTF2_EvtWriter_MpiCollectiveEnd(out, nullptr, at, operation, action.communicator, root, sent, received);
    if (!blocks)
      OTF2_EvtWriter_NonBlockingCollectiveComplete(out, nullptr, at, operation, action.communicator, root, sent,
                                                   received, action.request);
  }
}

void Otf2Writer::close() {
  std::vector<std::uint64_t> events(writers_.size());
  for (std::size_t rank = 0; rank < writers_.size(); ++rank) {
    OTF2_EvtWriter_GetNumberOfEvents(writers_[rank], &events[rank]);
    OTF2_Archive_CloseEvtWriter(archive_, writers_[rank]);
  }
  OTF2_Archive_CloseEvtFiles(archive_);
  OTF2_Archive_OpenDefFiles(archive_);
  for (std::size_t rank = 0; rank < writers_.size(); ++rank)
    OTF2_Archive_CloseDefWriter(archive_, OTF2_Archive_GetDefWriter(archive_, rank));
  OTF2_Archive_CloseDefFiles(archive_);

  std::vector<std::uint64_t> members;
  for (const auto& [number, ranks] : communicators_) {
    members.push_back(ranks.size());
    members.insert(members.end(), ranks.begin(), ranks.end());
  }
  const TraceDefinitions definitions{Time::period::den,
                                     0,
                                     static_cast<std::uint64_t>(last_.count()),
                                     static_cast<std::uint32_t>(events.size()),
                                     events.data(),
                                     static_cast<std::uint32_t>(region_names_.size()),
                                     region_names_.data(),
                                     static_cast<std::uint32_t>(communicators_.size()),
                                     members.data()};
  trace_define(archive_, &definitions);
  OTF2_Archive_Close(std::exchange(archive_, nullptr));
  check();
  draft_.publish();
}

}  // namespace mpiemu::trace
