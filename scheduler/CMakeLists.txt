codims_module(scheduler)
