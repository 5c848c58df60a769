// Presents the rows on standard input to model.h, and prints all that it gives.
// A line is: learn, last, shift, the targets, the inputs.

#include <stdio.h>
#include <stdlib.h>

#include "model.h"

#if FROZEN  // which is given no row to learn
#define tlu_learn(...) ((void)targets, abort(), 0)
#endif

static tlu_state state;

static long long next(void)
{
    long long value;
    return scanf("%lld", &value) == 1 ? value : -1;
}

int main(void)
{
    tlu_init(&state);
    for (long long learn; (learn = next()) >= 0;) {
        const long long last = next(), shift = next();
        TARGET targets[TLU_TARGETS];
        int32_t x[TLU_INPUTS];
        for (int k = 0; k < TLU_TARGETS; k++) targets[k] = (TARGET)next();
        for (int k = 0; k < TLU_INPUTS; k++) x[k] = (int32_t)next();
#if MAX_SHIFT
        state.shift = (uint8_t)shift;
#endif
#ifndef TLU_CLASSES
        int64_t results[TLU_TARGETS];
        const int status = learn ? tlu_learn(&state, x, targets, results) : tlu_predict(&state, x, results);
#elif TLU_TARGETS > 1
        int results[TLU_TARGETS];
        const int status = learn ? tlu_learn(&state, x, targets, results) : tlu_classify(&state, x, results);
#else
        const int status = learn ? tlu_learn(&state, x, targets[0]) : tlu_classify(&state, x);
        const int results[] = {status};
#endif
#ifdef TLU_FRAME
        if (state.in_frame) {
            if (status != TLU_PENDING) abort();
            continue;
        }
#endif
#if DECAY
        if (last) tlu_end_epoch(&state);
#endif
        (void)last, (void)shift, (void)status;
        for (int k = 0; k < TLU_TARGETS; k++) printf("%lld ", (long long)results[k]);
        for (int unit = 0; unit < TLU_UNITS; unit++) printf("%lld ", (long long)state.nets[unit]);
#ifdef TLU_UNKNOWN
        printf("%lld ", (long long)tlu_score(&state));
#endif
        puts("");
    }
#if !FROZEN
    for (int unit = 0; unit < TLU_UNITS; unit++)
        for (int j = 0; j < TLU_WEIGHTS_PER_UNIT; j++) printf("%lld ", (long long)state.weights[unit][j]);
    printf("\n%lld %lld %lld\n", (long long)state.updates, (long long)state.saturations, (long long)state.clipped);
#endif
    return 0;
}
