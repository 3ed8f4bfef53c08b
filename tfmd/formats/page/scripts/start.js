// Puts the page together.

Object.assign(choices, remembered.choices);
if (documents.length === 1) document.title = documents[0].key;
layOutText();
const firstTotals = judgeAll();
makeControls(firstTotals);
showControls(firstTotals);
showLists();
drawOpening();
watchScrolling();
watchSelection();
watchHistory();
