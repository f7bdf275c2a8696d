#include "resolve/catalogue/scout.h"

#include <pthread.h>
#include <time.h>

#include "base/clock.h"
#include "resolve/catalogue/debuginfod.h"

struct requests {
    char **items;
    size_t len, cap;
};

struct tw_scout {
    const struct tw_catalogue_options *options;
    const struct tw_texts *roots;
    uint64_t signature;
    pthread_t thread;
    atomic_bool stopping;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wake;
    struct requests requests;
    struct tw_scout_report report;
};

static void free_requests(struct requests *requests)
{
    TW_VEC_EACH (id, requests)
        free(*id);
    TW_VEC_FREE(requests);
}

/* Returns when there are requests, or it is time to look at the folders. */
static struct requests await_work(struct tw_scout *scout)
{
    int64_t due_us = tw_clock_monotonic_us() + scout->options->rescan_us;
    struct timespec due = tw_timespec_of_us(due_us);
    pthread_mutex_lock(&scout->lock);
    while (!scout->requests.len && !scout->stopping &&
           pthread_cond_clockwait(&scout->wake, &scout->lock, CLOCK_MONOTONIC, &due) == 0)
        continue;
    struct requests taken = scout->requests;
    scout->requests = (struct requests){0};
    pthread_mutex_unlock(&scout->lock);
    return taken;
}

static void report(struct tw_scout *scout, size_t requests_done)
{
    struct tw_inventory *fresh = NULL;
    if (!scout->stopping && tw_inventory_signature(scout->roots) != scout->signature) {
        fresh = tw_inventory_scan(scout->roots);
        scout->signature = fresh->signature;
    }
    pthread_mutex_lock(&scout->lock);
    struct tw_inventory *unclaimed = fresh ? scout->report.inventory : NULL;
    scout->report.inventory = fresh ? fresh : scout->report.inventory;
    scout->report.requests_done += requests_done;
    pthread_mutex_unlock(&scout->lock);
    tw_inventory_free(unclaimed);
}

static void *work(void *argument)
{
    struct tw_scout *scout = argument;
    while (!scout->stopping) {
        struct requests requests = await_work(scout);
        TW_VEC_EACH (id, &requests)
            for (const char *const *kind = tw_debuginfod_kinds; *kind && !scout->stopping; kind++)
                free(tw_debuginfod_fetch(scout->options, tw_str_of(*id), *kind, &scout->stopping));
        report(scout, requests.len);
        free_requests(&requests);
    }
    return NULL;
}

struct tw_scout *tw_scout_start(const struct tw_catalogue_options *options,
                                const struct tw_texts *roots, uint64_t signature)
{
    struct tw_scout *scout = TW_NEW(struct tw_scout);
    *scout = (struct tw_scout){options, roots, signature, .lock = PTHREAD_MUTEX_INITIALIZER,
                               .wake = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&scout->thread, NULL, work, scout) == 0)
        return scout;
    free(scout);
    return NULL;
}

void tw_scout_request(struct tw_scout *scout, struct tw_str id)
{
    pthread_mutex_lock(&scout->lock);
    TW_VEC_PUSH(&scout->requests, tw_str_dup(id));
    pthread_cond_signal(&scout->wake);
    pthread_mutex_unlock(&scout->lock);
}

struct tw_scout_report tw_scout_poll(struct tw_scout *scout)
{
    pthread_mutex_lock(&scout->lock);
    struct tw_scout_report taken = scout->report;
    scout->report = (struct tw_scout_report){0};
    pthread_mutex_unlock(&scout->lock);
    return taken;
}

void tw_scout_stop(struct tw_scout *scout)
{
    if (!scout)
        return;
    pthread_mutex_lock(&scout->lock);
    scout->stopping = true;
    pthread_cond_signal(&scout->wake);
    pthread_mutex_unlock(&scout->lock);
    pthread_join(scout->thread, NULL);
    tw_inventory_free(scout->report.inventory);
    free_requests(&scout->requests);
    free(scout);
}
