// Puts the page together.

Object.assign(choices, remembered.choices);
restoreCorrections(remembered.corrections);
if (documents.length === 1 && !earlierCorrections) document.title = documents[0].key;
layOutText();
const firstTotals = judgeAll();
makeControls(firstTotals);
showControls(firstTotals);
showLists();
drawOpening();
watchScrolling();
watchSelection();
watchKeys();
watchSaving();
watchCorrecting();
watchNetwork();
watchHistory();

return {
  movedThreshold: () => choices.threshold === firstThreshold ? null : choices.threshold,
  corrections: () => ({text: correctionsFile(), isSaved: isSaved()}),
  end() {
    ending.abort();
    [drawingTimer, rememberingTimer].forEach(timer => clearTimeout(timer));
    window.cancelIdleCallback?.(preparingCallback);
    stopAiming();
  },
};
