// A partitioned transfer goes as one message once all its partitions are ready, as in MPICH 4.0.
#include "mpi/api.h"
#include "mpi/messages.hpp"

namespace mpiemu::mpi::api {
namespace {

class Partitioned final : public Activity {
 public:
  Partitioned(Operation whole, int partitions, bool sends, int tag)
      : whole_(std::move(whole)), is_ready_(partitions), sends_(sends), tag_(tag) {}

  void start(Rank& self) override {
    is_ready_.assign(is_ready_.size(), false);
    unready_ = sends_ ? std::ssize(is_ready_) : 0;
    if (unready_ == 0) whole_.start(self, false);
  }
  void add_pending(const Rank& self, std::vector<port::RequestId>& requests) const override {
    whole_.add_pending(self, requests);
  }
  bool is_complete(const Rank& self) const override { return unready_ == 0 && whole_.is_complete(self); }
  void conclude(Rank& self, MPI_Status* status) override {
    whole_.conclude(self, status);
    if (status != MPI_STATUS_IGNORE && status != nullptr) status->MPI_TAG = tag_;
  }
  void finish(Rank& self, MPI_Status* status) override {
    conclude(self, status);
    whole_.finish(self, MPI_STATUS_IGNORE);
  }

  void require_partition(int partition, bool of_a_send) const {
    if (sends_ != of_a_send) throw MpiError(MPI_ERR_REQUEST, "the request is a {}", sends_ ? "send" : "receive");
    if (partition < 0 || partition >= std::ssize(is_ready_))
      throw MpiError(MPI_ERR_ARG, "there is no partition {}", partition);
  }
  void make_ready(Rank& self, int partition) {
    require_partition(partition, true);
    if (is_ready_[partition]) throw MpiError(MPI_ERR_ARG, "partition {} is ready already", partition);
    is_ready_[partition] = true;
    if (--unready_ == 0) whole_.start(self, false);
  }

 private:
  Operation whole_;
  std::vector<bool> is_ready_;
  Count unready_ = 0;
  bool sends_;
  int tag_;
};

// Transfers match in the order in which they were made, not started, so that order goes into the tag.
void make(Rank& self, bool sends, const void* buffer, int partitions, Count count, MPI_Datatype type, Peer peer,
          MPI_Request* request) {
  const int tag = not_negative(peer.tag, "the tag", MPI_ERR_TAG);
  const unsigned earlier = self.extras().partitioned[{peer.comm->id, peer.rank, tag, sends}]++;
  peer.tag = static_cast<int>((tag + earlier * 0x9E3779B1) & INT32_MAX);
  peer.topic = port::Topic::partitions;
  const Items items(self, buffer, not_negative(partitions, "the number of partitions") * count, type);
  Operation whole = sends ? sending(items, peer) : receiving(items, peer);
  keep(self, {peer.comm, std::make_shared<Partitioned>(std::move(whole), partitions, sends, tag)}, request);
}

Partitioned& partitioned(const Rank& self, MPI_Request request) {
  auto* const found = dynamic_cast<Partitioned*>(self.requests[request]->activity());
  if (found == nullptr) throw MpiError(MPI_ERR_REQUEST, "the request is not a partitioned one");
  return *found;
}

}  // namespace

void Psend_init(Rank& self, const void* buffer, int partitions, MPI_Count count, MPI_Datatype type, int to, int tag,
                MPI_Comm comm, MPI_Info, MPI_Request* request) {
  make(self, true, buffer, partitions, count, type, {self.comm(comm), to, tag}, request);
}

void Precv_init(Rank& self, void* buffer, int partitions, MPI_Count count, MPI_Datatype type, int source, int tag,
                MPI_Comm comm, MPI_Info, MPI_Request* request) {
  make(self, false, buffer, partitions, count, type, {self.comm(comm), source, tag}, request);
}

void Pready(Rank& self, int partition, MPI_Request request) {
  if (!self.requests[request]->is_active()) throw MpiError(MPI_ERR_REQUEST, "the request has not been started");
  partitioned(self, request).make_ready(self, partition);
}

void Pready_range(Rank& self, int first, int last, MPI_Request request) {
  for (int partition = first; partition <= last; ++partition) Pready(self, partition, request);
}

void Pready_list(Rank& self, int count, const int partitions[], MPI_Request request) {
  for (const int partition : array(partitions, count)) Pready(self, partition, request);
}

void Parrived(Rank& self, MPI_Request request, int partition, int* flag) {
  if (request != MPI_REQUEST_NULL) partitioned(self, request).require_partition(partition, false);
  Request_get_status(self, request, flag, MPI_STATUS_IGNORE);
}

}  // namespace mpiemu::mpi::api
