#include "cli/command.hpp"

int main(int argc, char** argv) { return mpiemu::cli::dispatch({argv + 1, argv + argc}); }
