/* The packets of fixed size in mssanitizer's stream: what the host does. */
#include "base/utf8.h"
#include "decode/access/stream.h"

#define MOST_EXPORTS 1024
#define EXPORT_NAME_BYTES 64

/* Who announces memory. The three drivers' allocations are the real ones, and alone can leak. */
enum { SOURCE_HAL = 1, SOURCE_ACL = 3, SOURCE_IMPORT = 32 };

static struct tw_str text_at(struct tw_str body, size_t offset, size_t room)
{
    struct tw_str field = tw_str_take(tw_str_skip(body, offset), room);
    field = tw_eat_field(&field, '\0');
    return tw_str_take(field, tw_utf8_valid_len(field));
}

static void take_device(struct tw_packet_stream *s, struct tw_str body)
{
    tw_access_send(&s->out, s->d);
    s->out.has_device = true;
    s->out.device = tw_u32_at(body, 12);
}

/* The launch is sent with its first chunk, which tells the size of shared memory. */
static void take_kernel(struct tw_packet_stream *s, struct tw_str body)
{
    if (s->at.launched)
        TW_ACCESS_ADD(&s->out, KERNEL_END, kernel_end)->complete = false;
    else if (s->kernel.len && s->at.chunks == 0)
        tw_access_add_blind_spot(&s->out, TW_HIDES(UNINITIALIZED) | TW_HIDES(UNUSED),
                                 TW_SEVERITY_INFO, "a kernel ran without probes")
            ->misleading = true;
    s->at.blocks = tw_u32_at(body, 8);
    tw_buf_set(&s->kernel, text_at(body, 15, 2048));
    s->module_id.len = 0;
    s->at.launched = false;
    s->at.chunks = 0;
}

static void add_allocation(struct tw_packet_stream *s, uint64_t address, uint64_t size,
                           uint32_t source)
{
    *TW_ACCESS_ADD(&s->out, ALLOCATION, allocation) = (struct tw_allocation){
        .address = address,
        .size = size,
        .readable = true,
        .writable = true,
        .initialized = source == SOURCE_IMPORT,
        .borrowed = source < SOURCE_HAL || source > SOURCE_ACL,
        .allocator = source,
    };
}

static void add_free(struct tw_packet_stream *s, uint64_t address, uint32_t source)
{
    *TW_ACCESS_ADD(&s->out, DEALLOCATION, deallocation) =
        (struct tw_deallocation){.address = address, .allocator = source};
}

static void take_host_memory(struct tw_packet_stream *s, struct tw_str body)
{
    enum { ALLOCATE, FREE, COPY, READ, WRITE } operation = tw_u32_at(body, 0);
    uint32_t source = tw_u8_at(body, 4) % SOURCE_IMPORT;
    uint64_t address = tw_u64_at(body, 16);
    uint64_t size = tw_u64_at(body, 24);
    if (operation == ALLOCATE)
        add_allocation(s, address, size, source);
    else if (operation == FREE)
        add_free(s, address, source);
    else if (operation == COPY || operation == WRITE)
        *TW_ACCESS_ADD(&s->out, HOST_WRITE, host_write) = (struct tw_host_write){address, size};
}

void tw_stream_export(struct tw_packet_stream *s, struct tw_str name, uint64_t size)
{
    if (s->exports.len == MOST_EXPORTS)
        free(tw_map_remove(&s->exports, s->exports.oldest));
    *TW_MAP_ENSURE(&s->exports, name, uint64_t) = size;
}

/* Memory that processes share. Its size is only known if this stream exported it. */
static void take_sharing(struct tw_packet_stream *s, struct tw_str body)
{
    enum { EXPORT, DESTROY, MAP, UNMAP } operation = tw_u32_at(body, 0);
    const uint64_t *size = tw_map_get(&s->exports, text_at(body, 16, EXPORT_NAME_BYTES));
    if (operation == EXPORT) {
        tw_stream_export(s, text_at(body, 24, EXPORT_NAME_BYTES), tw_u64_at(body, 16));
        *TW_ACCESS_ADD(&s->out, HOST_WRITE, host_write) =
            (struct tw_host_write){tw_u64_at(body, 8), tw_u64_at(body, 16)};
    } else if (operation == MAP) {
        add_allocation(s, tw_u64_at(body, 8), size ? *size : 0, SOURCE_IMPORT);
        if (!size)
            tw_access_add_blind_spot(&s->out, TW_HIDES(BOUNDS), TW_SEVERITY_INFO,
                                     "memory of another process was mapped, so only the device's "
                                     "own check of bounds holds")
                ->misleading = true;
    } else if (operation == UNMAP) {
        add_free(s, tw_u64_at(body, 8), SOURCE_IMPORT);
    }
}

static void take_permission(struct tw_packet_stream *s, struct tw_str body)
{
    uint32_t flags = tw_u32_at(body, 20);
    *TW_ACCESS_ADD(&s->out, PERMISSION, permission) = (struct tw_permission){
        tw_u64_at(body, 0), tw_u64_at(body, 8), .readable = flags & 1, .writable = flags & 2};
}

static void take_overwritten_guard(struct tw_packet_stream *s, struct tw_str body)
{
    tw_access_add_verdict(&s->out, &(struct tw_verdict){
                                       .kind = TW_STR("memory.illegal_write"),
                                       .producer = TW_STR("mssanitizer"),
                                       .kernel = tw_buf_str(&s->kernel),
                                       .has_address = true,
                                       .address = tw_u64_at(body, 16),
                                       .bytes = tw_u32_at(body, 24),
                                       .note = TW_STR("an allocation's guard zone was overwritten"),
                                   });
}

static const struct packet {
    uint32_t type;
    size_t body_bytes;
    void (*take)(struct tw_packet_stream *s, struct tw_str body);
} packets[] = {
    {0, 16, take_device},
    {1, 2064, take_kernel},
    {1000, 48, take_host_memory},
    {1002, 88, take_sharing},
    {1003, 24, take_permission},
    {1004, 296, NULL},
    {1005, 32, take_overwritten_guard},
};

static struct packet packet_of(uint32_t type)
{
    for (size_t i = 0; i < TW_LEN(packets); i++)
        if (packets[i].type == type)
            return packets[i];
    return (struct packet){0};
}

size_t tw_stream_body_bytes(uint32_t type)
{
    return packet_of(type).body_bytes;
}

void tw_stream_take_body(struct tw_packet_stream *s, struct tw_str body)
{
    struct packet packet = packet_of(s->at.packet_type);
    if (packet.take)
        packet.take(s, body);
}
