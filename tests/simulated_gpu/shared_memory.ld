/* `__shared__` variables are the only zeroed data of the kernels. This puts them in one range. */
SECTIONS
{
    .simulated_shared (NOLOAD) : ALIGN(64)
    {
        fs_sim_shared_start = .;
        *kernels.cpp.o(.bss .bss.*)
        fs_sim_shared_end = .;
    }
}
INSERT BEFORE .bss;
