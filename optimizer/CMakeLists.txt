codims_module(optimizer USES codims_parser)
