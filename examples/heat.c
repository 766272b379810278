// Heat spreads over a square plate whose edges are held at zero. Each rank owns a block of the grid, and swaps its
// borders with its four neighbours at every step. The plate starts as one sine wave, whose decay is known exactly.
//
// usage: heat [POINTS_ALONG_A_SIDE [STEPS]]
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const double diffusion = 0.2;  // per step; the scheme is stable up to 0.25

// A rank's share of the plate. Its arrays have a halo of one point on every side.
typedef struct {
  MPI_Comm grid;
  int first_row, first_column, rows, columns;
  int above, below, left, right;
  MPI_Datatype column;
} Block;

static size_t at(const Block* block, int row, int column) { return (size_t)row * (block->columns + 2) + column; }

static Block my_block(int side) {
  int size, rank, shape[2] = {0, 0}, periodic[2] = {0, 0}, place[2];
  Block block;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 2, shape);
  MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &block.grid);
  MPI_Comm_rank(block.grid, &rank);
  if (side < shape[0]) {
    if (rank == 0) fprintf(stderr, "%d ranks need at least %d points along a side\n", size, shape[0]);
    MPI_Finalize();
    exit(1);
  }
  MPI_Cart_coords(block.grid, rank, 2, place);
  MPI_Cart_shift(block.grid, 0, 1, &block.above, &block.below);
  MPI_Cart_shift(block.grid, 1, 1, &block.left, &block.right);
  block.first_row = side * place[0] / shape[0];
  block.first_column = side * place[1] / shape[1];
  block.rows = side * (place[0] + 1) / shape[0] - block.first_row;
  block.columns = side * (place[1] + 1) / shape[1] - block.first_column;
  MPI_Type_vector(block.rows, 1, block.columns + 2, MPI_DOUBLE, &block.column);
  MPI_Type_commit(&block.column);
  return block;
}

static void exchange_halo(const Block* b, double* heat) {
  MPI_Request requests[8];
  MPI_Irecv(&heat[at(b, 0, 1)], b->columns, MPI_DOUBLE, b->above, 0, b->grid, &requests[0]);
  MPI_Irecv(&heat[at(b, b->rows + 1, 1)], b->columns, MPI_DOUBLE, b->below, 0, b->grid, &requests[1]);
  MPI_Irecv(&heat[at(b, 1, 0)], 1, b->column, b->left, 0, b->grid, &requests[2]);
  MPI_Irecv(&heat[at(b, 1, b->columns + 1)], 1, b->column, b->right, 0, b->grid, &requests[3]);
  MPI_Isend(&heat[at(b, 1, 1)], b->columns, MPI_DOUBLE, b->above, 0, b->grid, &requests[4]);
  MPI_Isend(&heat[at(b, b->rows, 1)], b->columns, MPI_DOUBLE, b->below, 0, b->grid, &requests[5]);
  MPI_Isend(&heat[at(b, 1, 1)], 1, b->column, b->left, 0, b->grid, &requests[6]);
  MPI_Isend(&heat[at(b, 1, b->columns)], 1, b->column, b->right, 0, b->grid, &requests[7]);
  MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
}

static void diffuse(const Block* b, const double* now, double* next) {
  for (int i = 1; i <= b->rows; ++i) {
    for (int j = 1; j <= b->columns; ++j) {
      const double around = now[at(b, i - 1, j)] + now[at(b, i + 1, j)] + now[at(b, i, j - 1)] + now[at(b, i, j + 1)];
      next[at(b, i, j)] = now[at(b, i, j)] + diffusion * (around - 4 * now[at(b, i, j)]);
    }
  }
}

static double total_heat(const Block* b, const double* heat) {
  double total = 0;
  for (int i = 1; i <= b->rows; ++i) {
    for (int j = 1; j <= b->columns; ++j) total += heat[at(b, i, j)];
  }
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, b->grid);
  return total;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int side = argc > 1 ? atoi(argv[1]) : 512;
  const int steps = argc > 2 ? atoi(argv[2]) : 200;
  Block block = my_block(side);

  const double angle = M_PI / (side + 1);
  double* now = calloc(at(&block, block.rows + 2, 0), sizeof *now);
  double* next = calloc(at(&block, block.rows + 2, 0), sizeof *next);
  for (int i = 1; i <= block.rows; ++i) {
    for (int j = 1; j <= block.columns; ++j) {
      now[at(&block, i, j)] = sin(angle * (block.first_row + i)) * sin(angle * (block.first_column + j));
    }
  }

  const double initial = total_heat(&block, now);
  for (int step = 0; step < steps; ++step) {
    exchange_halo(&block, now);
    diffuse(&block, now, next);
    double* const spare = now;
    now = next;
    next = spare;
  }
  const double remaining = total_heat(&block, now) / initial;

  if (block.first_row == 0 && block.first_column == 0) {
    printf("After %d steps on %d x %d points, %.9f of the heat is left; theory says %.9f.\n", steps, side, side,
           remaining, pow(1 - 4 * diffusion * (1 - cos(angle)), steps));
  }
  free(now);
  free(next);
  MPI_Type_free(&block.column);
  MPI_Comm_free(&block.grid);
  MPI_Finalize();
  return 0;
}
