// Kernels with nothing wrong in them. The line above each is read by tests/support/opencl.py:
// //! GLOBAL SIZE | GROUP SIZE | ARGUMENTS AS IN A .sim FILE | THE KINDS OF ALARM THAT IT MUST RAISE

//! 64 | 16 | <size=256 range=0:1:63> <size=256 fill=2> <size=256 noinit> |
kernel void vector_add(global const float *a, global const float *b, global float *c)
{
    size_t i = get_global_id(0);
    c[i] = a[i] + b[i];
}

//! 64 | 16 | <size=200 fill=1> <size=4> 50 |
kernel void guarded_scale(global int *data, int n)
{
    int i = get_global_id(0);
    if (i < n)
        data[i] *= 3;
}

//! 64 | 16 | <size=256 range=0:1:63> <size=16 noinit> <size=64> |
kernel void reduction(global int *in, global int *sums, local int *partial)
{
    uint i = get_local_id(0);
    partial[i] = in[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step)
            partial[i] += partial[i + step];
    }
    if (i == 0)
        sums[get_group_id(0)] = partial[0];
}

//! 32 | 32 | <size=128 range=0:1:31> |
kernel void reduction_in_global_memory(global int *data)
{
    uint i = get_local_id(0);
    for (uint step = 16; step > 0; step /= 2) {
        if (i < step)
            data[i] += data[i + step];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

//! 64 | 32 | <size=256 range=0:1:63> |
kernel void scan_by_doubling(global int *data)
{
    local int row[32];
    uint i = get_local_id(0);
    row[i] = data[get_global_id(0)];
    for (uint step = 1; step < 32; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = i >= step ? row[i - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        row[i] += left;
    }
    data[get_global_id(0)] = row[i];
}

//! 16 | 16 | <size=128 range=0:1:31> |
kernel void scan_by_tree(global int *data)
{
    local int tree[32];
    uint i = get_local_id(0);
    vstore2(vload2(i, data), i, tree);
    for (uint step = 1; step < 32; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint right = 2 * step * (i + 1) - 1;
        if (right < 32)
            tree[right] += tree[right - step];
    }
    for (uint step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint left = 2 * step * (i + 1) - 1;
        if (left + step < 32)
            tree[left + step] += tree[left];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore2(vload2(i, tree), i, data);
}

//! 16 16 | 8 8 | <size=1024 range=0:1:255> <size=1024 fill=2> <size=1024 noinit> <size=4> 16 |
kernel void tiled_multiply(global const float *a, global const float *b, global float *c, int n)
{
    local float left[8][8], right[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int tile = 0; tile < n; tile += 8) {
        left[y][x] = a[row * n + tile + x];
        right[y][x] = b[(tile + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

//! 8 8 | 4 2 | <size=256 range=0:1:63> <size=256 fill=1> <size=256 fill=0> |
kernel void multiply_in_place(global int *a, global int *b, global int *c)
{
    int column = get_global_id(0), row = get_global_id(1);
    for (int k = 0; k < 8; k++)
        c[row * 8 + column] += a[row * 8 + k] * b[k * 8 + column];
}

//! 8 8 | 4 4 | <size=256 range=0:1:63> <size=256 noinit> |
kernel void transpose(global int *in, global int *out)
{
    local int tile[4][5];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(1) * 8 + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 4 + y) * 8 + get_group_id(1) * 4 + x] = tile[x][y];
}

//! 4 4 4 | 2 2 2 | <size=256 range=0:1:63> <size=256 noinit> |
kernel void stencil_3d(global int *in, global int *out)
{
    int i = get_global_id(0) + 4 * get_global_id(1) + 16 * get_global_id(2);
    out[i] = in[i] + in[(i + 1) % 64] + in[(i + 4) % 64] + in[(i + 16) % 64];
}

//! 64 | 16 | <size=64 range=0:1:63> <size=32 fill=0> |
kernel void histogram(global uchar *in, global int *bins)
{
    local int own[8];
    uint i = get_local_id(0);
    if (i < 8)
        own[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&own[in[get_global_id(0)] % 8]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 8)
        atomic_add(&bins[i], own[i]);
}

//! 32 | 8 | <size=4 fill=0> |
kernel void maximum_by_exchange(global int *best)
{
    int mine = get_global_id(0) * 7 % 32;
    for (int seen = 0, found; seen < mine; seen = found)
        if ((found = atomic_cmpxchg(best, seen, mine)) == seen)
            break;
}

//! 32 | 8 | <size=128 range=0:1:31> <size=4 fill=0> <size=128 noinit> |
kernel void compaction(global int *in, global int *count, global int *out)
{
    if (in[get_global_id(0)] % 3 == 0)
        out[atomic_inc(count)] = in[get_global_id(0)];
}

//! 32 | 16 | <size=128 range=0:1:31> <size=128 noinit> <size=64> |
kernel void async_round_trip(global int *in, global int *out, local int *tile)
{
    size_t start = get_group_id(0) * 16;
    event_t copy = async_work_group_copy(tile, in + start, 16, 0);
    wait_group_events(1, &copy);
    tile[get_local_id(0)] *= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    copy = async_work_group_copy(out + start, tile, 16, 0);
    wait_group_events(1, &copy);
}

//! 8 | 8 | <size=128 range=0:1:31> <size=32 noinit> <size=32> |
kernel void async_gather(global int *in, global int *out, local int *tile)
{
    event_t copy = async_work_group_strided_copy(tile, in, 8, 4, 0);
    wait_group_events(1, &copy);
    out[get_global_id(0)] = tile[7 - get_local_id(0)];
}

//! 8 | 4 | <size=192 char noinit> |
kernel void struct_copy_with_padding(global void *memory)
{
    struct padded { char tag; long value; short extra; };
    local struct padded staged[4];
    uint i = get_local_id(0);
    staged[i].tag = 'a';
    staged[i].value = i;
    staged[i].extra = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    ((global struct padded *)memory)[get_global_id(0)] = staged[3 - i];
}

//! 8 | 4 | <size=64 int fill=3> <size=32 noinit> |
typedef struct { int weights[16]; } table;
kernel void struct_by_value(table given, global int *out)
{
    out[get_global_id(0)] = given.weights[get_global_id(0)];
}

//! 8 | 8 | <size=32 noinit> |
kernel void three_of_four_components(global float *out)
{
    local float3 points[8];
    uint i = get_local_id(0);
    vstore3((float3)(i, 1, 2), 0, (local float *)&points[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = length(points[7 - i]);
}

//! 32 | 8 | <size=32 noinit> |
kernel void neighbouring_bytes(global char *out)
{
    out[get_global_id(0)] = get_global_id(0);
}

//! 32 | 8 | <size=128 range=0:1:31> <size=4 fill=0> |
kernel void everyone_raises_the_flag(global int *in, global int *flag)
{
    if (in[get_global_id(0)] > 3)
        *flag = 1;
}

//! 8 | 4 | <size=32 range=0:1:7> |
constant int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
kernel void private_and_constant_arrays(global int *data)
{
    int scratch[8];
    for (int k = 0; k < 8; k++)
        scratch[k] = primes[k] * data[get_global_id(0)];
    data[get_global_id(0)] = scratch[data[get_global_id(0)] % 8];
}

//! 4 | 4 | <size=68 range=0:1:16> <size=64 noinit> |
kernel void vload_needs_no_vector_alignment(global float *in, global float4 *out)
{
    out[get_global_id(0)] = vload4(get_global_id(0), in + 1);
}

//! 4 | 4 | <size=32 char noinit> |
typedef struct { short index; int score; } entry;
kernel void best_of_padded_structs(global entry *out)
{
    local entry all[4];
    int i = get_local_id(0);
    all[i].index = i;
    all[i].score = i * 7 % 4;
    barrier(CLK_LOCAL_MEM_FENCE);
    entry best = all[0];
    for (int k = 1; k <= i; k++)
        if (all[k].score > best.score)
            best = all[k];
    out[i] = best;
}

//! 4 | 4 | <size=128 char noinit> |
typedef struct { char tag; long sum; int count; long most; } totals;
kernel void padding_split_off_by_the_optimiser(global totals *out)
{
    local totals all[4];
    int i = get_local_id(0);
    all[i].tag = all[i].sum = all[i].count = all[i].most = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    totals mine = all[3 - i];
    mine.tag++;
    mine.sum++;
    mine.count++;
    mine.most++;
    out[i] = mine;
}
