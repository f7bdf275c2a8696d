/* Workers copy: one for all pairs in turn, or one for each. The calling thread prints the running
 * averages meanwhile. */
#include "collect/probe/trial.h"

#include "base/clock.h"
#include "collect/probe/output.h"
#include "core/pcie.h"

struct worker {
    struct tw_trial *trial;
    struct tw_pair *pairs;
    size_t pair_count;
    pthread_t thread;
};

static void add_copies(struct tw_copies *sum, uint64_t bytes, uint64_t busy_ns)
{
    sum->count++;
    sum->bytes += bytes;
    sum->busy_ns += busy_ns;
}

static void look_at_link(struct tw_trial *trial, struct tw_pair *pair)
{
    struct tw_pcie_link link;
    if (!tw_sysfs_link(trial->options->sysfs, pair->device->address, &link))
        return;
    pthread_mutex_lock(&trial->lock);
    if (tw_pcie_ceiling(link.speed_gts, link.width) >
        tw_pcie_ceiling(pair->pcie.speed_gts, pair->pcie.width))
        pair->pcie = link;
    pthread_mutex_unlock(&trial->lock);
}

enum copy_role {
    WARM,
    TIMED,
    WATCHED, /* timed, and the link's state is read while it runs */
};

static enum tw_status copy_once(struct tw_trial *trial, struct tw_pair *pair, enum copy_role role,
                                struct tw_error *err)
{
    uint64_t busy_ns;
    if (tw_copier_start(&pair->copier, err) != TW_OK)
        return TW_FATAL;
    if (role == WATCHED)
        look_at_link(trial, pair);
    if (tw_copier_wait(&pair->copier, &busy_ns, err) != TW_OK)
        return TW_FATAL;
    if (role != WARM) {
        pthread_mutex_lock(&trial->lock);
        add_copies(&pair->total, pair->copier.size_bytes, busy_ns);
        add_copies(&pair->unreported, pair->copier.size_bytes, busy_ns);
        pthread_mutex_unlock(&trial->lock);
    }
    return TW_OK;
}

/* The warm and hot calls of one size. In a pair's first pass, the last of them is checked. */
static enum tw_status copy_block(struct tw_trial *trial, struct tw_pair *pair, size_t size_bytes,
                                 struct tw_error *err)
{
    const struct tw_action *action = &trial->action;
    int64_t calls = action->warm_calls + action->hot_calls;
    for (int64_t call = 1; call <= calls; call++) {
        bool marked = !pair->checked && (action->back_to_back || call == calls);
        enum copy_role role = call <= action->warm_calls                                 ? WARM
                              : call == calls && size_bytes == pair->largest_block_bytes ? WATCHED
                                                                                         : TIMED;
        if ((call == 1 || !action->back_to_back) &&
            tw_copier_allocate(&pair->copier, size_bytes, marked, err) != TW_OK)
            return TW_FATAL;
        if (copy_once(trial, pair, role, err) != TW_OK)
            return TW_FATAL;
    }
    return pair->checked ? TW_OK : tw_copier_check(&pair->copier, err);
}

static enum tw_status copy_each_size(struct tw_trial *trial, struct tw_pair *pair,
                                     struct tw_error *err)
{
    TW_VEC_EACH (size, &trial->action.block_sizes) {
        enum tw_status status =
            copy_block(trial, pair, TW_MIN((size_t)*size, pair->largest_block_bytes), err);
        if (status != TW_OK)
            return status;
    }
    return TW_OK;
}

static enum tw_status copy_back_to_back(struct tw_trial *trial, struct tw_pair *pair,
                                        struct tw_error *err)
{
    if (tw_copier_allocate(&pair->copier, pair->largest_block_bytes, true, err) != TW_OK)
        return TW_FATAL;
    do {
        if (copy_once(trial, pair, TIMED, err) != TW_OK)
            return TW_FATAL;
    } while (tw_clock_monotonic_us() < trial->deadline_us);
    if (copy_once(trial, pair, WATCHED, err) != TW_OK)
        return TW_FATAL;
    return tw_copier_check(&pair->copier, err);
}

/* Call it with the lock held. */
static void report_running(const struct tw_trial *trial, struct tw_pair *pair)
{
    if (pair->unreported.count)
        tw_output_rate(trial, pair, TW_RATE_KIND_INTERVAL, &pair->unreported);
    else
        tw_output_rate(trial, pair, TW_RATE_KIND_STALE, &pair->total);
    pair->unreported = (struct tw_copies){0};
}

static void run_pass(struct tw_trial *trial, struct tw_pair *pair)
{
    const struct tw_action *action = &trial->action;
    struct tw_error err;
    enum tw_status status = TW_OK;
    if (pair->numa)
        tw_numa_bind(pair->numa);
    if (!pair->copier.cl)
        status = tw_copier_open(&pair->copier, trial->cl, pair->device, action->host_to_device,
                                action->device_to_host, &err);
    if (status == TW_OK)
        status =
            (action->repeated_block_size ? copy_back_to_back : copy_each_size)(trial, pair, &err);
    tw_copier_release(&pair->copier);
    pair->checked = true;

    pthread_mutex_lock(&trial->lock);
    pair->failed = status != TW_OK;
    if (pair->failed)
        tw_output_failure(trial, pair, err.text, status == TW_BAD_RECORD);
    else if (action->log_interval_ms == 0)
        report_running(trial, pair);
    pthread_mutex_unlock(&trial->lock);
}

/* The time is looked at between passes, once each pair has had one. */
static void take_turns(const struct worker *worker)
{
    for (size_t turn = 0, idle_turns = 0; idle_turns < worker->pair_count; turn++) {
        if (turn >= worker->pair_count && tw_clock_monotonic_us() >= worker->trial->deadline_us)
            break;
        struct tw_pair *pair = &worker->pairs[turn % worker->pair_count];
        idle_turns = pair->failed ? idle_turns + 1 : 0;
        if (!pair->failed)
            run_pass(worker->trial, pair);
    }
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    struct tw_trial *trial = worker->trial;
    take_turns(worker);
    pthread_mutex_lock(&trial->lock);
    trial->workers--;
    pthread_cond_signal(&trial->worker_ended);
    pthread_mutex_unlock(&trial->lock);
    return NULL;
}

/* Call it with the lock held. */
static void report_until_workers_end(struct tw_trial *trial)
{
    int64_t interval_us = TW_MILLIS(trial->action.log_interval_ms);
    int64_t due_us = tw_clock_monotonic_us() + interval_us;
    while (trial->workers) {
        struct timespec due = tw_timespec_of_us(due_us);
        if (!interval_us) {
            pthread_cond_wait(&trial->worker_ended, &trial->lock);
        } else if (pthread_cond_clockwait(&trial->worker_ended, &trial->lock, CLOCK_MONOTONIC,
                                          &due)) {
            TW_VEC_EACH (pair, &trial->pairs)
                if (!pair->failed)
                    report_running(trial, pair);
            due_us = tw_clock_monotonic_us() + interval_us;
        }
    }
}

static void run_repetition(struct tw_trial *trial)
{
    size_t share = trial->action.parallel ? 1 : trial->pairs.len;
    struct worker *workers = tw_alloc(trial->pairs.len * sizeof *workers);
    trial->deadline_us = tw_clock_monotonic_us() + TW_MILLIS(trial->action.duration_ms);

    pthread_mutex_lock(&trial->lock);
    for (size_t first = 0; first < trial->pairs.len; first += share) {
        struct worker *worker = &workers[trial->workers];
        *worker = (struct worker){trial, &trial->pairs.items[first], share};
        if (pthread_create(&worker->thread, NULL, work, worker) == 0)
            trial->workers++;
    }
    size_t started = trial->workers;
    report_until_workers_end(trial);
    pthread_mutex_unlock(&trial->lock);
    for (size_t i = 0; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);
}

static size_t report_finals(struct tw_trial *trial)
{
    size_t failures = 0;
    TW_VEC_EACH (pair, &trial->pairs) {
        if (!pair->failed && !pair->total.busy_ns)
            tw_output_failure(trial, pair, "no copy was timed by the device's clock", false);
        pair->failed |= !pair->total.busy_ns;
        failures += pair->failed;
        tw_output_rate(trial, pair, TW_RATE_KIND_FINAL,
                       pair->failed ? &(struct tw_copies){0} : &pair->total);
        tw_copier_close(&pair->copier);
    }
    return failures;
}

size_t tw_trial_run(struct tw_trial *trial)
{
    if (!trial->action.copies) {
        TW_VEC_EACH (pair, &trial->pairs) {
            tw_sysfs_link(trial->options->sysfs, pair->device->address, &pair->pcie);
            tw_output_link(trial, pair);
        }
        return 0;
    }
    pthread_mutex_init(&trial->lock, NULL);
    pthread_cond_init(&trial->worker_ended, NULL);
    for (int64_t repetition = 0; repetition < trial->action.count; repetition++) {
        struct timespec pause =
            tw_timespec_of_us(repetition ? TW_MILLIS(trial->action.wait_ms) : 0);
        nanosleep(&pause, NULL);
        run_repetition(trial);
    }
    pthread_cond_destroy(&trial->worker_ended);
    pthread_mutex_destroy(&trial->lock);
    return report_finals(trial);
}
