codims_module(operators)
