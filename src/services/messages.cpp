#include "services/messages.hpp"

namespace mpiemu::services {

transport::Envelope Messages::incoming(const Client& client, const port::Envelope& envelope) const {
  const Communicator& on = *cluster_->communicators.find(envelope.communicator, client.rank);
  return {envelope.peer == port::any_source ? transport::any : on.group.world_rank(envelope.peer), client.rank,
          on.context(envelope.topic), envelope.tag};
}

transport::Buffer Messages::buffer_at(const void* data, Bytes size, Address stand_in) const {
  if (data == nullptr) return {Space::none, stand_in, size};
  const auto address = reinterpret_cast<Address>(data);
  return {cluster_->is_folded(address) ? Space::none : Space::rank, address, size};
}

[[gnu::flatten]] void Messages::handle(Client& client, const port::Send& send) {
  const port::Envelope& to = send.envelope;
  const Communicator& on = *cluster_->communicators.find(to.communicator, client.rank);
  if (send.mode == port::SendMode::buffered) client.processor.spend(send.bytes / cluster_->platform().node.copy_rate);
  const transport::Envelope envelope{client.rank, on.group.world_rank(to.peer), on.context(to.topic), to.tag};
  const bool synchronous =
      send.mode == port::SendMode::synchronous || (send.mode == port::SendMode::standard && cluster_->no_eager);
  const int label = on.id == port::world_communicator ? client.rank : *on.group.rank_of(client.rank);
  cluster_->send({{envelope, buffer_at(send.data, send.bytes, send.stand_in), &client, send.request, send.packed},
                  label,
                  synchronous,
                  send.blocking},
                 true);
  Client::Request& request = client.requests[send.request];
  request.kind = Client::Request::Kind::send;
  request.envelope = to;
  request.message = cluster_->transport.latest_message();
}

[[gnu::flatten]] void Messages::handle(Client& client, const port::Receive& receive) {
  Client::Request& request = client.requests[receive.request];
  request.kind = Client::Request::Kind::receive;
  request.envelope = receive.envelope;
  client.processor.spend(cluster_->platform().post_overhead);
  transport::Posting posting{{}, buffer_at(receive.data, receive.capacity), &client, receive.request, receive.packed};
  if (receive.claim != port::Claim::none)
    return cluster_->transport.receive_claimed(posting, *claimed_.extract(receive.claim).mapped());
  posting.envelope = incoming(client, receive.envelope);
  cluster_->transport.receive(posting);
}

void Messages::handle(Client& client, const port::Cancel& cancel) {
  const Client::Request& request = client.requests[cancel.withdrawn];
  if (request.is_complete) return;
  if (request.kind == Client::Request::Kind::send) cluster_->transport.cancel(*request.message);
  if (request.kind == Client::Request::Kind::receive)
    cluster_->transport.cancel(incoming(client, request.envelope), client, cancel.withdrawn);
}

port::Probed Messages::look(const Client& client, const port::Probe& probe) {
  const auto found = cluster_->transport.probe(incoming(client, probe.envelope));
  if (!found) return {};
  const transport::Receipt& receipt = found->receipt;
  port::Probed answer{.found = true, .status = {receipt.sender_label, receipt.tag, receipt.bytes}};
  if (!probe.claims) return answer;
  cluster_->transport.claim(*found->message);
  claims_ = claims_ % INT32_MAX + 1;
  claimed_[answer.claim = port::Claim{claims_}] = found->message;
  return answer;
}

}  // namespace mpiemu::services
