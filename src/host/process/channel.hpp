#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// How batches cross between a rank's process and the simulator. Both are of one build, so it has no version.
namespace mpiemu::host::process {

// The socket on which the launcher listens, in the abstract namespace, so that no file is left behind.
inline constexpr const char* socket_variable = "MPIEMU_SOCKET";
// Scripts know a rank by these, as they do under MPICH.
inline constexpr const char* rank_variable = "PMI_RANK";
inline constexpr const char* size_variable = "PMI_SIZE";

// A reduction goes to a rank as a port::Reduction and its two vectors, and comes back as the result.
enum class Frame : std::uint8_t { batch, partial_batch, reduction };

// One end of a window of shared memory, which the two ends use in turn.
class Channel {
 public:
  enum class End : std::uint32_t { simulator, rank };

  // `peer` is the other end's process, or 0 if it cannot be seen from here. Throws Error.
  Channel(End end, int peer, int memory);

  bool has_turn() const;
  // False if the other end has gone.
  bool await_turn();
  void send(Frame frame, std::span<const std::byte> bytes);
  // Nothing if the other end has gone.
  std::optional<Frame> receive(std::vector<std::byte>& bytes);

 private:
  struct Window;

  void pass_turn();

  End end_;
  int peer_;
  bool is_alone_ = false;
  std::shared_ptr<Window> window_;
};

// A rank's first words.
struct Hello {
  int rank = 0;
  int process = 0;
  int memory = -1;                 // its descriptor of the window
  std::array<char, 256> reason{};  // why it is not a fiber
};

// Waits for the rank's first turn. Nothing if no launcher listens there.
std::optional<Channel> connect(const std::string& name, int rank, std::string_view reason);

// A socket that ranks can connect to.
class Listener {
 public:
  // Throws Error.
  Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { close(); }

  const std::string& name() const { return name_; }
  int descriptor() const { return socket_; }
  // Nothing if the caller is another user's, or has gone. Throws Error.
  std::optional<Channel> accept(Hello& hello) const;
  void close();

 private:
  int socket_;
  std::string name_;
};

}  // namespace mpiemu::host::process
