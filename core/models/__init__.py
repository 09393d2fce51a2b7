"""One module or package for each model. `fitscope.models.registry` lists them."""
