/* The measure of a core's speed: the kinds of work that applications do, on data that fits the smallest cache. Changing
 * it would change what every node.core_rate means. */
enum { kernel_side = 24, kernel_cells = kernel_side * kernel_side };

struct CoreKernel {
  double field[2][kernel_cells], weight[kernel_cells];
  int neighbour[kernel_cells];
  unsigned state;
};

static void prepare_core_kernel(struct CoreKernel* k) {
  for (int i = 0; i < kernel_cells; i++) {
    k->field[0][i] = k->field[1][i] = 1 + i % 7;
    k->weight[i] = 1.0 / (2 + i % 5);
    k->neighbour[i] = (i * 97 + 13) % kernel_cells;
  }
  k->state = 1;
}

/* The empty statements keep every compiler to scalar code, so that its options matter little. */
__attribute__((noinline)) static void pass_core_kernel(struct CoreKernel* k) {
  double* const a = k->field[0];
  double* const b = k->field[1];
  for (int i = kernel_side; i < kernel_cells - kernel_side; i++) {
    b[i] = 0.2 * (a[i] + a[i - 1] + a[i + 1] + a[i - kernel_side] + a[i + kernel_side]);
    __asm__ volatile("");
  }
  for (int row = 0; row < kernel_cells; row += 8) {
    double sum = 0;
    for (int i = row; i < row + 8; i++) {
      sum += k->weight[i] * b[k->neighbour[i]];
      __asm__ volatile("");
    }
    a[row] = 1 + sum / (1 + sum);
  }
  for (int i = 1; i < kernel_cells; i++) {
    const double distance = b[i] - b[i - 1], square = 1 + distance * distance;
    a[i] = 1 + (i % 3 == 0 ? k->weight[i] / square : k->weight[i] * (1 + 0.001 * square));
    __asm__ volatile("");
  }
  unsigned state = k->state;
  for (int i = 0; i < kernel_cells; i++) {
    state = (state >> 3 ^ (unsigned)k->neighbour[i]) + (unsigned)i;
    __asm__ volatile("");
  }
  k->state = state;
}
