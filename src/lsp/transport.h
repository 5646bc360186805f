/* Messages on standard input and output: a header that gives the length, and then the JSON. */
#ifndef LSP_TRANSPORT_H
#define LSP_TRANSPORT_H

#include "base/writer.h"
#include "os/thread.h"

enum { MAX_MESSAGE_MIB = 64 };

typedef struct Transport {
    char input[1 << 16];
    size_t start, end; /* of what has been read, but not taken */
    uint64_t unwanted; /* bytes that are still to be skipped */
    uint32_t last_id;  /* of the requests that the server has sent */
    Mutex output;
} Transport;

typedef enum Received {
    RECEIVED_MESSAGE,
    RECEIVED_NO_LENGTH, /* the next call skips to a header that has one */
    RECEIVED_TOO_LONG,  /* the next call skips it */
    RECEIVED_END,
} Received;

void transport_init(Transport *transport);
/* Waits for a message. `*body` is followed by a NUL. */
Received transport_receive(Transport *transport, Heap *heap, Str *body);
/* Whether the next message has begun to arrive. */
bool transport_has_input(const Transport *transport);
/* Any thread may call it. */
void transport_send(Transport *transport, Str body);

#endif
