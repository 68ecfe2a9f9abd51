/* Load for a TLS server on loopback, over kept-alive connections with a client certificate.
 *
 *     gateway_load PORT CLIENT_FOLDER REQUESTS CONNECTIONS SECONDS RATE
 *
 * Each line of REQUESTS is a path, a space and a body to POST. With SECONDS 0 each is sent once. With RATE 0
 * every connection asks as fast as it is answered; otherwise requests fall due at that rate, and a latency
 * counts from when its request was due, so that a stall cannot hide. Prints JSON. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <glib.h>
#include <gnutls/gnutls.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>

enum { LONGEST_MICROSECONDS = 1000000, MOST_EVENTS = 256, RECORD_BYTES = 16384 };

typedef struct {
    gnutls_session_t tls;
    gint64 due;
    size_t missing; /* bytes of the reply; 0 before its head */
} connection;

typedef struct {
    GPtrArray *requests;
    GQueue idle;
    guint64 sent, answered, failed, body_bytes;
    guint64 *by_latency;
} load;

static GPtrArray *read_requests(const char *path) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) errx(1, "cannot read %s", path);
    GPtrArray *requests = g_ptr_array_new();
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *target = strsep(&line, " ");
        g_ptr_array_add(
            requests,
            g_strdup_printf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                            "Content-Length: %zu\r\n\r\n%s",
                            target, strlen(line), line));
    }
    return requests;
}

static connection *open_connection(int port, gnutls_certificate_credentials_t credentials, int events) {
    connection *opened = g_new0(connection, 1);
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    int link = socket(AF_INET, SOCK_STREAM, 0);
    if (link < 0 || connect(link, (struct sockaddr *)&address, sizeof address)) err(1, "connect");
    setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    gnutls_init(&opened->tls, GNUTLS_CLIENT);
    gnutls_priority_set_direct(opened->tls, "NORMAL:-VERS-ALL:+VERS-TLS1.3:-CIPHER-ALL:+AES-128-GCM", NULL);
    gnutls_credentials_set(opened->tls, GNUTLS_CRD_CERTIFICATE, credentials);
    gnutls_transport_set_int(opened->tls, link);
    if (gnutls_handshake(opened->tls) < 0) errx(1, "the handshake failed");
    fcntl(link, F_SETFL, O_NONBLOCK);
    epoll_ctl(events, EPOLL_CTL_ADD, link, &(struct epoll_event){EPOLLIN, {opened}});
    return opened;
}

static void send_next(load *run, gint64 due) {
    connection *link = g_queue_pop_head(&run->idle);
    const char *request = run->requests->pdata[run->sent++ % run->requests->len];
    link->due = due;
    if (gnutls_record_send(link->tls, request, strlen(request)) != (ssize_t)strlen(request))
        errx(1, "cannot send");
}

/* A reply's head arrives in one record. */
static void receive(load *run, connection *link) {
    char bytes[RECORD_BYTES + 1];
    for (ssize_t size; (size = gnutls_record_recv(link->tls, bytes, RECORD_BYTES)) != GNUTLS_E_AGAIN;) {
        if (size <= 0) errx(1, "the server closed a connection");
        if (!link->missing) {
            bytes[size] = '\0';
            const char *end = strstr(bytes, "\r\n\r\n"), *length = strstr(bytes, "Content-Length:");
            if (!end || !length) errx(1, "a reply has no length");
            size_t body = strtoul(length + strlen("Content-Length:"), NULL, 10);
            link->missing = (size_t)(end + 4 - bytes) + body;
            run->body_bytes += body;
            run->failed += !g_str_has_prefix(bytes, "HTTP/1.1 200");
        }
        if ((link->missing -= (size_t)size)) continue;
        run->by_latency[MIN(g_get_monotonic_time() - link->due, LONGEST_MICROSECONDS)]++;
        run->answered++;
        g_queue_push_tail(&run->idle, link);
        return;
    }
}

static double milliseconds_at(const load *run, double share) {
    int latency = 0;
    for (guint64 seen = run->by_latency[0]; (double)seen < share * (double)run->answered;)
        seen += run->by_latency[++latency];
    return latency / 1e3;
}

static double drive(load *run, int events, double seconds, double rate) {
    gint64 start = g_get_monotonic_time();
    for (;;) {
        gint64 now = g_get_monotonic_time(),
               due = rate ? start + (gint64)((double)run->sent * 1e6 / rate) : now;
        gboolean more = seconds ? (double)(due - start) < seconds * 1e6 : run->sent < run->requests->len;
        if (!more && run->answered == run->sent) return (double)(now - start) / 1e6;
        if (more && run->idle.length && due <= now) {
            send_next(run, due);
            continue;
        }
        struct epoll_event ready[MOST_EVENTS];
        struct timespec wait = {.tv_nsec =
                                    1000 * (more && run->idle.length ? MIN(due - now, 100000) : 100000)};
        for (int i = epoll_pwait2(events, ready, MOST_EVENTS, &wait, NULL); i-- > 0;)
            receive(run, ready[i].data.ptr);
    }
}

int main(int argc, char **argv) {
    if (argc != 7) errx(2, "usage: gateway_load PORT CLIENT_FOLDER REQUESTS CONNECTIONS SECONDS RATE");
    g_autofree char *certificate = g_build_filename(argv[2], "cert.pem", NULL);
    g_autofree char *key = g_build_filename(argv[2], "key.pem", NULL);
    gnutls_certificate_credentials_t credentials;
    gnutls_certificate_allocate_credentials(&credentials);
    if (gnutls_certificate_set_x509_key_file(credentials, certificate, key, GNUTLS_X509_FMT_PEM) < 0)
        errx(1, "cannot load %s", certificate);
    load run = {read_requests(argv[3]), .by_latency = g_new0(guint64, LONGEST_MICROSECONDS + 1)};
    int events = epoll_create1(0), port = (int)strtol(argv[1], NULL, 10);
    for (long i = strtol(argv[4], NULL, 10); i > 0; i--)
        g_queue_push_tail(&run.idle, open_connection(port, credentials, events));
    double seconds = drive(&run, events, strtod(argv[5], NULL), strtod(argv[6], NULL));
    printf("{\"rate\": %.1f, \"failed\": %" G_GUINT64_FORMAT
           ", \"body_bytes\": %.1f, \"p50\": %.3f, \"p99\": %.3f, \"max\": %.3f}\n",
           (double)run.answered / seconds, run.failed, (double)run.body_bytes / (double)run.answered,
           milliseconds_at(&run, 0.5), milliseconds_at(&run, 0.99), milliseconds_at(&run, 1));
    g_free(run.by_latency);
    return 0;
}
