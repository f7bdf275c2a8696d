// Kernels with a fault each, in the layout of correct.cl.

//! 64 | 16 | <size=252 fill=1> <size=256 noinit> | memory.illegal_read
kernel void read_past_the_end(global int *in, global int *out)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

//! 16 | 16 | <size=64 noinit> | memory.illegal_write
kernel void write_before_the_start(global int *out)
{
    out[(int)get_global_id(0) - 1] = 1;
}

//! 4 | 4 | <null> | memory.illegal_write
kernel void write_through_null(global int *out)
{
    out[get_global_id(0)] = 1;
}

//! 16 | 16 | <size=60> | memory.illegal_write
kernel void local_overflow(local int *tile)
{
    tile[get_local_id(0)] = 1;
}

//! 4 | 4 | <size=16 range=3:1:6> | memory.illegal_read
kernel void private_overflow(global int *data)
{
    int scratch[6];
    for (int k = 0; k < 6; k++)
        scratch[k] = k * data[get_global_id(0)];
    data[get_global_id(0)] = scratch[data[get_global_id(0)]];
}

//! 5 | 5 | <size=32 int fill=0> | memory.illegal_write
typedef struct { int first[4], second[4]; } pair;
kernel void index_into_the_next_member(global pair *out)
{
    out->first[get_global_id(0)] = 1;
}

//! 4 | 4 | <size=12 fill=0> | memory.illegal_read memory.illegal_write
kernel void atomic_past_the_end(global int *bins)
{
    atomic_inc(&bins[get_global_id(0)]);
}

//! 2 | 2 | <size=72 int fill=1> <size=80 int noinit> | memory.illegal_read
typedef struct { int values[10]; } record;
kernel void struct_copy_past_the_end(global record *in, global record *out)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}

//! 8 | 8 | <size=28 fill=1> <size=32> | memory.illegal_read
kernel void async_copy_past_the_end(global int *in, local int *tile)
{
    event_t copy = async_work_group_copy(tile, in, 8, 0);
    wait_group_events(1, &copy);
}

//! 4 | 4 | <size=16 ro fill=0> | memory.illegal_write
kernel void write_to_read_only(global int *data)
{
    data[get_global_id(0)] = 1;
}

//! 4 | 4 | <size=16 wo fill=0> | memory.illegal_read
kernel void read_of_write_only(global int *data)
{
    data[get_global_id(0)] += 1;
}

//! 4 | 4 | <size=80 fill=0> | memory.misaligned
kernel void misaligned_vector(global float *out)
{
    ((global float4 *)(out + 1))[get_global_id(0)] = 1;
}

//! 1 | 1 | <size=8 fill=0> | memory.misaligned
kernel void misaligned_atomic(global char *bytes)
{
    atomic_inc((global int *)(bytes + 2));
}

//! 16 | 16 | <size=64 noinit> <size=64 noinit> | memory.uninitialized
kernel void read_of_unwritten(global int *in, global int *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

//! 16 | 16 | <size=64 range=1:1:16> <size=4 noinit> <size=64> | race.war memory.uninitialized
kernel void reduction_without_barriers(global int *in, global int *sum, local int *partial)
{
    uint i = get_local_id(0);
    partial[i] = in[i];
    for (uint step = 8; step > 0; step /= 2)
        if (i < step)
            partial[i] += partial[i + step];
    if (i == 0)
        *sum = partial[0];
}

//! 32 | 32 | <size=128 range=1:1:32> | race.raw
kernel void scan_without_second_barrier(global int *data)
{
    local int row[32];
    uint i = get_local_id(0);
    row[i] = data[i];
    for (uint step = 1; step < 32; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i >= step)
            row[i] += row[i - step];
    }
    data[i] = row[i];
}

//! 8 8 | 4 4 | <size=256 range=0:1:63> <size=256 noinit> | race.raw
kernel void tiles_overwritten_too_soon(global int *a, global int *c)
{
    local int tile[4][4];
    int x = get_local_id(0), y = get_local_id(1), sum = 0;
    for (int start = 0; start < 8; start += 4) {
        tile[y][x] = a[get_global_id(1) * 8 + start + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 4; k++)
            sum += tile[y][k];
    }
    c[get_global_id(1) * 8 + get_global_id(0)] = sum;
}

//! 32 | 8 | <size=16 fill=0> | race.raw race.waw
kernel void histogram_without_atomics(global int *bins)
{
    bins[get_global_id(0) % 4] += 1;
}

//! 16 | 16 | <size=16 fill=0> | race.atomic
kernel void histogram_cleared_without_barrier(global int *bins)
{
    if (get_global_id(0) < 4)
        bins[get_global_id(0)] = 0;
    atomic_inc(&bins[get_global_id(0) % 3]);
}

//! 8 | 8 | <size=32 fill=0> <size=32 noinit> | race.raw
kernel void local_fence_for_global_memory(global int *data, global int *out)
{
    uint i = get_local_id(0);
    data[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = data[7 - i];
}

//! 8 | 8 | <size=32 noinit> <size=32> | race.raw
kernel void global_fence_for_local_memory(global int *out, local int *tile)
{
    uint i = get_local_id(0);
    tile[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = tile[7 - i];
}

//! 16 | 4 | <size=64 fill=0> <size=64 noinit> | race.war
kernel void barrier_between_groups(global int *data, global int *out)
{
    uint i = get_global_id(0);
    data[i] = i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = data[min(i + 4, 15u)];
}

//! 8 8 | 4 4 | <size=256 range=0:1:63> | race.raw
kernel void transpose_in_place(global int *data)
{
    int x = get_global_id(0), y = get_global_id(1);
    data[y * 8 + x] = data[x * 8 + y];
}

//! 4 2 | 2 2 | <size=4 fill=0> | race.waw
kernel void groups_that_oclgrind_confuses(global int *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    if ((x == 0 && y == 1) || (x == 2 && y == 0))
        *out = x + 1;
}

//! 2 | 2 | <size=8 fill=0> | race.waw
kernel void wide_and_narrow_writes(global long *out)
{
    if (get_global_id(0) == 0)
        *out = -1;
    else
        ((global short *)out)[3] = 5;
}

//! 2 | 2 | <size=80 int range=0:1:19> <size=40 int noinit> | race.waw
typedef struct { int values[10]; } record;
kernel void struct_copies_to_one_place(global record *in, global record *out)
{
    *out = in[get_global_id(0)];
}

//! 8 | 8 | <size=32 range=1:1:8> <size=32 noinit> <size=32> | race.war
kernel void read_before_the_wait(global int *in, global int *out, local int *tile)
{
    tile[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copy = async_work_group_copy(tile, in, 8, 0);
    out[get_local_id(0)] = tile[get_local_id(0)];
    wait_group_events(1, &copy);
}

//! 8 | 8 | <size=32 noinit> | sync.divergence
kernel void early_return(global int *out)
{
    if (get_local_id(0) >= 5)
        return;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = 1;
}

//! 8 | 8 | <size=32 noinit> | sync.divergence
kernel void barriers_with_other_fences(global int *out)
{
    barrier(get_local_id(0) % 2 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    out[get_local_id(0)] = 1;
}

//! 8 | 8 | <size=32 fill=0> | sync.divergence
kernel void a_barrier_in_each_branch(global int *out)
{
    if (get_local_id(0) < 4) {
        out[get_local_id(0)] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&out[get_local_id(0)]);
    } else {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = 2;
    }
}

//! 4 | 4 | <size=32 fill=1> <size=32> | sync.divergence
kernel void async_copy_with_other_lengths(global int *in, local int *tile)
{
    event_t copy = async_work_group_copy(tile, in, 4 + get_local_id(0), 0);
    wait_group_events(1, &copy);
}

//! 4 | 4 | <size=16 fill=1> <size=16> | sync.divergence
kernel void one_item_waits_for_nothing(global int *in, local int *tile)
{
    event_t copy = async_work_group_copy(tile, in, 4, 0);
    wait_group_events(get_local_id(0) == 2 ? 0 : 1, &copy);
}

//! 4 | 4 | <size=16 fill=1> <size=16> | sanitizer.other
kernel void copy_without_a_wait(global int *in, local int *tile)
{
    async_work_group_copy(tile, in, 4, 0);
}

//! 4 | 2 | <size=4 fill=0> | race.atomic
kernel void reset_among_atomics_of_two_sites(global int *count)
{
    if (get_global_id(0) == 3) {
        *count = 77;
    } else {
        atomic_inc(count);
        atomic_add(count, 2);
    }
}

//! 4 | 4 | <size=64 char noinit> | memory.uninitialized
typedef struct { char tag; long sum; } totals;
kernel void unwritten_member_of_a_split_copy(global totals *out)
{
    local totals all[4];
    int i = get_local_id(0);
    all[i].tag = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    totals mine = all[3 - i];
    mine.tag++;
    mine.sum++;
    out[i] = mine;
}
