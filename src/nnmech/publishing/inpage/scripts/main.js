// Comes last, when all the other parts are defined.

for (const root of document.querySelectorAll(".inpage-exercise")) new ExercisePanel(root);
for (const root of document.querySelectorAll(".inpage-overview")) new OverviewPanel(root);
