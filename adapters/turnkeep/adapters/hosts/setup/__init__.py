"""What setting any host up is made of. `project.ProjectSetup` puts the parts together."""
