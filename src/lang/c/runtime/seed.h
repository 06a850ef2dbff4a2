/* What instrumented code calls. It opens each instrumented file, so it includes nothing. */
#ifdef __cplusplus
extern "C" {
#endif
/* The fault that is switched on; 0 for none. */
unsigned __seed_slot(void);
/* Each counts a step and notes that the region is reached. These two return 1. */
int __seed_hit(unsigned region);
int __seed_branch(unsigned region);
/* Returns whether the fault that is on is from `first` and before `end`. */
int __seed_pick(unsigned region, unsigned first, unsigned end);
#ifdef __cplusplus
}
#endif
