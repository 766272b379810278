#pragma once

#include "host/host.hpp"
#include "observe/observer.hpp"

// The observers that a job can ask for. A file appears once it is whole. They throw Error if it cannot be written.
namespace mpiemu::observe {

// Writes the messages between each ordered pair of ranks: src,dst,messages,bytes in order of source and destination.
std::unique_ptr<Observer> make_traffic(const std::string& path);

// Writes every call of every rank, in the JSON of Chrome's tracing, which Perfetto opens.
std::unique_ptr<Observer> make_timeline(const std::string& path, int ranks);

// Writes an OTF2 trace of a run that completes.
std::unique_ptr<Observer> make_recording(const std::string& folder, const platform::Machine& machine, host::Host& host);

// Writes SimGrid's time-independent trace of a run that completes: a list of the ranks' files, which lie in PATH_files.
std::unique_ptr<Observer> make_text_trace(const std::string& path, const platform::Machine& machine, host::Host& host);

// Adds what a report shows to the result of a run that completes.
std::unique_ptr<Observer> make_analysis(int ranks, network::Network& network);

}  // namespace mpiemu::observe
