/* Records as plain JSON: no union wrappers, addresses as 0x strings, times in RFC 3339, bytes in
 * base64. */
#pragma once

#include "core/avro/type.h"

/* Appends one object, with no line break. */
void tw_record_to_json(const struct tw_type *type, const void *record, struct tw_buf *out);

/* Appends JSON lines, one event each. In a batch, the events are the items of those lists whose
 * field has an "event" attribute; each line has that name, the item's fields and the batch's
 * origin, so the lines do not show where batches were cut. Any other record is one line. */
void tw_record_to_event_lines(const struct tw_type *type, const void *record, struct tw_buf *out);
