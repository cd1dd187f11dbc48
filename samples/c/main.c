/* Heat spreads through a plate whose left edge is hot. The kernels are in heat.py; no Python runs here.
 * Usage: heat PACKAGE [DEVICE] */
#include <stdio.h>
#include <stdlib.h>

#include "heat_cl.h"

enum { kRows = 33, kColumns = 48, kSteps = 200 };

static void check(pyker_status status) {
  if (status == PYKER_OK) return;
  fprintf(stderr, "heat: %s\n", pyker_error_message());
  exit(EXIT_FAILURE);
}

/* plate[1:-1, 1:-1] */
static pyker_array* inside_of(const pyker_array* plate) {
  pyker_array *rows, *inside;
  check(pyker_array_slice(plate, 0, 1, -1, 1, &rows));
  check(pyker_array_slice(rows, 1, 1, -1, 1, &inside));
  pyker_array_release(rows);
  return inside;
}

int main(int count, char** words) {
  if (count < 2 || count > 3) {
    fprintf(stderr, "usage: heat PACKAGE [DEVICE]\n");
    return 2;
  }
  pyker_package* package;
  const pyker_device* device;
  pyker_device_info info = PYKER_DEVICE_INFO_INIT;
  check(pyker_package_load(words[1], &package));
  check(pyker_device_find(count == 3 ? words[2] : NULL, &device));
  check(pyker_device_describe(device, &info));
  printf("device: %s\n", info.label);

  static float heat[kRows][kColumns];
  for (int row = 0; row < kRows; ++row) heat[row][0] = (float)(row * (kRows - 1 - row));
  const int64_t shape[] = {kRows, kColumns};
  pyker_array *on_host, *plates[2], *insides[2];
  check(pyker_array_wrap_host(heat, PYKER_FLOAT32, 2, shape, &on_host));
  for (int which = 0; which < 2; ++which) {
    check(pyker_array_allocate(device, PYKER_FLOAT32, 2, shape, 0, &plates[which]));
    check(pyker_array_copy(plates[which], on_host));
    insides[which] = inside_of(plates[which]);
  }

  /* The launches do not wait. The copy does. */
  for (int step = 0; step < kSteps; ++step)
    check(heat_cl_spread(package, plates[step % 2], insides[(step + 1) % 2], 0.25F, NULL));
  const pyker_array* last = plates[kSteps % 2];
  check(pyker_array_copy(on_host, last));
  printf("centre: %.6f\n", heat[kRows / 2][kColumns / 2]);

  pyker_array* column;
  int64_t row;
  float temperature;
  check(pyker_array_index(last, 1, 5, &column));
  check(heat_cl_hottest(package, column, &row, &temperature, NULL));
  printf("hottest in column 5: %.6f, in row %d\n", temperature, (int)row);

  /* A whole solver, written with NumPy, takes the plate on to its steady state. */
  int64_t sweeps;
  float change;
  check(heat_cl_settle(package, last, 1e-2, &sweeps, &change, NULL));
  check(pyker_array_copy(on_host, last));
  printf("settled after %d sweeps: %.4f\n", (int)sweeps, heat[kRows / 2][kColumns / 2]);

  /* A mistake: the kernel reads beyond a plate that is no larger than its result. */
  pyker_status status = heat_cl_spread(package, plates[0], plates[1], 0.25F, NULL);
  if (status == PYKER_OK) status = pyker_synchronize();
  if (status == PYKER_KERNEL_ERROR) {
    printf("%s: %s\n", pyker_error_exception(), pyker_error_message());
  } else {
    check(status);
  }

  pyker_array_release(column);
  for (int which = 0; which < 2; ++which) {
    pyker_array_release(insides[which]);
    pyker_array_release(plates[which]);
  }
  pyker_array_release(on_host);
  pyker_package_release(package);
  return EXIT_SUCCESS;
}
