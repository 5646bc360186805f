#include "lsp/transport.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "os/file.h"

#define NO_LENGTH UINT64_MAX

/* The end of a header's line, in lower case. */
typedef struct Line {
    char text[256];
    size_t length;
} Line;

void transport_init(Transport *transport)
{
    os_mutex_init(&transport->output);
}

bool transport_has_input(const Transport *transport)
{
    return transport->start < transport->end;
}

/* False at the end of the input. */
static bool fill(Transport *transport)
{
    if (transport_has_input(transport))
        return true;
    size_t count = 0;
    int error = EINTR;
    while (error == EINTR)
        error = os_read(OS_STDIN, transport->input, sizeof transport->input, &count);
    transport->start = 0;
    transport->end = error ? 0 : count;
    return transport_has_input(transport);
}

/* Skips them if `bytes` is NULL. */
static bool take(Transport *transport, char *bytes, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        if (!fill(transport))
            return false;
        size_t count = (size_t)MIN(size - done, (uint64_t)(transport->end - transport->start));
        if (bytes)
            memcpy(bytes + done, transport->input + transport->start, count);
        transport->start += count;
        done += count;
    }
    return true;
}

static bool read_line(Transport *transport, Line *line)
{
    enum { HALF = sizeof line->text / 2 };
    line->length = 0;
    for (char c; take(transport, &c, 1);) {
        if (line->length == sizeof line->text - 1) {
            line->length -= HALF;
            memmove(line->text, line->text + HALF, line->length);
        }
        if (c == '\n') {
            line->text[line->length] = '\0';
            return true;
        }
        if (c && c != '\r')
            line->text[line->length++] = (char)tolower((unsigned char)c);
    }
    return false;
}

/* The name need not start the line: the body of a message without a length has no line end. */
static uint64_t length_in(const Line *line, uint64_t otherwise)
{
    static const char NAME[] = "content-length:";
    enum { MAX_DIGITS = 18 };
    const char *at = strstr(line->text, NAME);
    if (!at)
        return otherwise;
    at += strlen(NAME);
    at += strspn(at, " \t");
    size_t digits = strspn(at, "0123456789");
    if (!digits || digits > MAX_DIGITS || at[digits + strspn(at + digits, " \t")])
        return NO_LENGTH;
    uint64_t length = 0;
    for (size_t i = 0; i < digits; i++)
        length = length * 10 + (uint64_t)(at[i] - '0');
    return length;
}

Received transport_receive(Transport *transport, Heap *heap, Str *body)
{
    if (!take(transport, NULL, transport->unwanted))
        return RECEIVED_END;
    transport->unwanted = 0;
    uint64_t length = NO_LENGTH;
    Line line = {0};
    for (bool has_begun = false; line.length || !has_begun; has_begun |= line.length > 0) {
        if (!read_line(transport, &line))
            return RECEIVED_END;
        length = length_in(&line, length);
    }
    if (length == NO_LENGTH)
        return RECEIVED_NO_LENGTH;
    transport->unwanted = length;
    if (length > (uint64_t)MAX_MESSAGE_MIB << 20)
        return RECEIVED_TOO_LONG;
    char *bytes = heap_new(heap, char, (size_t)length + 1);
    transport->unwanted = 0;
    *body = (Str){bytes, (size_t)length};
    return take(transport, bytes, length) ? RECEIVED_MESSAGE : RECEIVED_END;
}

/* If the client has gone, the input ends too, so a failure needs no answer here. */
void transport_send(Transport *transport, Str body)
{
    char header[64];
    int length = snprintf(header, sizeof header, "Content-Length: %zu\r\n\r\n", body.length);
    os_mutex_lock(&transport->output);
    if (os_write(OS_STDOUT, header, (size_t)length) == 0)
        os_write(OS_STDOUT, body.data, body.length);
    os_mutex_unlock(&transport->output);
}
