// The workloads in obvious OpenCL C: one item for each element, and no checks. Arrays are square.
// `m` is the length of the first argument, and `n` that of the last.
#define IN global const float*
#define X get_global_id(0)
#define Y get_global_id(1)

kernel void add(IN a, IN b, global float* out, int m, int n) {
    int i = X;
    if (i < n) out[i] = a[i] + b[i];
}

kernel void transcendental(IN a, IN b, global float* out, int m, int n) {
    int i = X;
    if (i < n) out[i] = a[i] * b[i] + 2 * sin(a[i]) - b[i] / 3;
}

double normal(double x) { return (1 + erf(x * M_SQRT1_2)) / 2; }

kernel void black_scholes(global const double* price, global const double* strike, global const double* years,
                          global double* out, int m, int n) {
    int i = X;
    if (i >= n) return;
    double spread = 0.3 * sqrt(years[i]);
    double d1 = (log(price[i] / strike[i]) + (0.02 + 0.3 * 0.3 / 2) * years[i]) / spread;
    out[i] = price[i] * normal(d1) - strike[i] * exp(-0.02 * years[i]) * normal(d1 - spread);
}

kernel void jacobi(IN u, global float* out, int m, int n) {
    int j = X, i = Y, at = i * n + j;
    if (0 < i && i < n - 1 && 0 < j && j < n - 1) out[at] = 0.25f * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
}

kernel void stencil(IN u, global float* out, int m, int n) {
    int k = X, j = Y, i = get_global_id(2), at = (i * n + j) * n + k;
    if (0 < i && i < n - 1 && 0 < j && j < n - 1 && 0 < k && k < n - 1)
        out[at] = u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1] - 6 * u[at];
}

kernel void convolution(IN image, IN weights, global float* out, int m, int n) {
    int j = X, i = Y, width = m - n + 1;
    if (i >= n || j >= n) return;
    float total = 0;
    for (int p = 0; p < width; p++)
        for (int q = 0; q < width; q++) total += image[(i + p) * m + j + q] * weights[p * width + q];
    out[i * n + j] = total;
}

kernel void mandelbrot(IN xs, IN ys, int limit, global int* counts, int m, int n) {
    int j = X, i = Y, count = 0;
    if (i >= n || j >= n) return;
    float cx = xs[j], cy = ys[i], x = cx, y = cy;
    for (; count < limit && x * x + y * y <= 4; count++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    counts[i * n + j] = count;
}

kernel void clear(global int* counts, int m, int n) {
    if (X < n) counts[X] = 0;
}

kernel void histogram(IN x, global int* counts, int m, int n) {
    if (X < m) atomic_inc(&counts[(int)(x[X] * n)]);
}

kernel void flip(IN a, global float* out, int m, int n) {
    int j = X, i = Y;
    if (i < n && j < n) out[i * n + j] = a[j * n + i];
}

kernel void nbody(IN position, IN mass, global float* out, int m, int n) {
    int i = X;
    if (i >= n) return;
    float3 here = vload3(i, position), total = 0;
    for (int j = 0; j < n; j++) {
        float3 apart = vload3(j, position) - here;
        float squared = dot(apart, apart) + 0.01f;
        total += mass[j] / (squared * sqrt(squared)) * apart;
    }
    vstore3(total, i, out);
}

kernel void sparse(global const int* starts, global const int* columns, IN values, IN x, global float* out,
                   int m, int n) {
    int i = X;
    if (i >= n) return;
    float total = 0;
    for (int k = starts[i]; k < starts[i + 1]; k++) total += values[k] * x[columns[k]];
    out[i] = total;
}

kernel void matmul(IN a, IN b, global float* out, int m, int n) {
    int j = X, i = Y;
    if (i >= n || j >= n) return;
    float total = 0;
    for (int k = 0; k < n; k++) total += a[i * n + k] * b[k * n + j];
    out[i * n + j] = total;
}
