{
  global: __tsan_*; __wrap_*; connrig_*;
  local: *;
};
