/* Coroutines with stacks of their own. One runs at a time, in the whole process. */
#pragma once

struct fs_sim_fibre {
    void *stack, *stack_pointer;
};

/* `body` never returns. */
void fs_sim_fibre_init(struct fs_sim_fibre *fibre, void (*body)(void));

/* Runs the fibre until it suspends itself. */
void fs_sim_fibre_resume(struct fs_sim_fibre *fibre);
void fs_sim_fibre_suspend(struct fs_sim_fibre *fibre);
