// Answers tfmd's requests with CoreNLP: one line of JSON in, and one out. Java compiles this file
// as it starts it, which works for one file only. Spans count over the document and include their
// end, while CoreNLP's count within a sentence and exclude it.

import edu.stanford.nlp.coref.CorefAlgorithm;
import edu.stanford.nlp.coref.CorefCoreAnnotations.CorefMentionsAnnotation;
import edu.stanford.nlp.coref.CorefProperties;
import edu.stanford.nlp.coref.CorefUtils;
import edu.stanford.nlp.coref.data.DocumentMaker;
import edu.stanford.nlp.coref.data.InputDoc;
import edu.stanford.nlp.coref.neural.*;
import edu.stanford.nlp.dcoref.*;
import edu.stanford.nlp.dcoref.Dictionaries;
import edu.stanford.nlp.dcoref.sievepasses.DeterministicCorefSieve;
import edu.stanford.nlp.io.IOUtils;
import edu.stanford.nlp.ling.CoreAnnotations.*;
import edu.stanford.nlp.ling.CoreLabel;
import edu.stanford.nlp.pipeline.Annotation;
import edu.stanford.nlp.pipeline.DefaultPaths;
import edu.stanford.nlp.pipeline.StanfordCoreNLP;
import edu.stanford.nlp.semgraph.SemanticGraphCoreAnnotations.*;
import edu.stanford.nlp.semgraph.SemanticGraphFactory;
import edu.stanford.nlp.trees.*;
import edu.stanford.nlp.util.CoreMap;
import edu.stanford.nlp.util.Pair;
import edu.stanford.nlp.util.PropertiesUtils;
import java.io.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.stream.Collectors;
import javax.json.*;
import org.ejml.simple.SimpleMatrix;

public class Bridge {
  public static void main(String[] arguments) throws Exception {
    PrintStream answers = new PrintStream(System.out, true, "UTF-8");
    System.setOut(System.err);
    var pipeline = new StanfordCoreNLP(PropertiesUtils.asProperties(
        "annotators", "pos,lemma,ner,parse",
        "enforceRequirements", "false",
        "parse.model", "edu/stanford/nlp/models/srparser/englishSR.ser.gz",
        "ner.useSUTime", "false",
        "ner.applyFineGrained", "false",
        "ner.buildEntityMentions", "false"), false);
    var sieve = new Sieve();
    var neural = new Neural();
    var parts = new NeuralParts(neural);
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      Map<String, Object> answer;
      try {
        JsonObject request = Json.createReader(new StringReader(line)).readObject();
        var text = new Text(request, pipeline);
        var mentions = new Finder().mentions(text, spans(request, "spans"), sieve.dictionaries);
        String job = request.getString("job");
        if (job.equals("analyse")) {
          answer = analysis(text, sieve.arrange(text, mentions, false));
        } else if (job.equals("neural")) {
          answer = Map.of("chains", neural.chains(text, mentions, request.getString("genre")));
        } else if (job.equals("neural inputs")) {
          answer = parts.inputs(text, mentions);
        } else if (job.equals("neural weights")) {
          answer = parts.weights();
        } else {
          var document = sieve.arrange(text, mentions, job.equals("recasens"));
          answer = Map.of("chains", sieve.chains(text, document, spans(request, "doubtful")));
        }
      } catch (RuntimeException | StackOverflowError error) {
        answer = Map.of("error", error + " in " + Arrays.stream(error.getStackTrace()).findFirst());
      }
      answers.println(Json.createObjectBuilder(answer).build());
    }
  }

  static Set<List<Integer>> spans(JsonObject request, String key) {
    if (!request.containsKey(key)) return null;
    Set<List<Integer>> spans = new LinkedHashSet<>();
    for (JsonArray span : request.getJsonArray(key).getValuesAs(JsonArray.class)) {
      spans.add(List.of(span.getInt(0), span.getInt(1)));
    }
    return spans;
  }

  static Map<String, Object> analysis(Text text, Document document) {
    List<Object> tags = new ArrayList<>(), mentions = new ArrayList<>();
    Integer[] parents = new Integer[text.tokens.size()];
    Arrays.fill(parents, -1);
    text.tokens.forEach(token -> tags.add(token.tag()));
    for (int s = 0; s < text.trees.size(); s++) {
      int offset = text.offsets.get(s);
      head(text.trees.get(s), offset, parents, new ModCollinsHeadFinder());
      for (Mention m : document.getOrderedMentions().get(s)) {
        mentions.add(List.of(offset + m.startIndex, offset + m.endIndex - 1, offset + m.headIndex,
            m.mentionType.name(), m.gender.name(), m.number.name()));
      }
    }
    return Map.of("tags", tags, "parents", Arrays.asList(parents), "mentions", mentions);
  }

  /** Returns the tree's head token, and fills in the parents of its other tokens. */
  static int head(Tree tree, int offset, Integer[] parents, HeadFinder finder) {
    if (tree.isLeaf()) return offset + ((CoreLabel) tree.label()).index() - 1;
    Tree chosen = finder.determineHead(tree);
    int head = head(chosen, offset, parents, finder);
    for (Tree child : tree.children()) {
      if (child != chosen) parents[head(child, offset, parents, finder)] = head;
    }
    return head;
  }
}

/** A document with tfmd's tokens, and CoreNLP's tags, names and trees. */
class Text {
  final Annotation annotation = new Annotation("");
  final List<CoreLabel> tokens = new ArrayList<>();
  final List<CoreMap> sentences = new ArrayList<>();
  final List<List<CoreLabel>> words = new ArrayList<>();
  final List<Tree> trees = new ArrayList<>();
  final List<Integer> offsets = new ArrayList<>();

  Text(JsonObject request, StanfordCoreNLP pipeline) {
    var text = new StringBuilder();
    for (JsonArray given : request.getJsonArray("sentences").getValuesAs(JsonArray.class)) {
      addSentence(given, request.getJsonArray("speakers"), text);
    }
    annotation.set(TextAnnotation.class, text.toString());
    annotation.set(TokensAnnotation.class, tokens);
    annotation.set(SentencesAnnotation.class, sentences);
    pipeline.annotate(annotation);
    for (CoreMap sentence : sentences) {
      Tree tree = sentence.get(TreeCoreAnnotations.TreeAnnotation.class);
      trees.add(tree);
      sentence.set(AlternativeDependenciesAnnotation.class, SemanticGraphFactory.makeFromTree(
          tree, SemanticGraphFactory.Mode.COLLAPSED, GrammaticalStructure.Extras.NONE, null, true));
      MentionExtractor.mergeLabels(tree, sentence.get(TokensAnnotation.class));
      MentionExtractor.initializeUtterance(sentence.get(TokensAnnotation.class));
    }
  }

  private void addSentence(JsonArray given, JsonArray speakers, StringBuilder text) {
    int first = tokens.size(), firstCharacter = text.length();
    for (JsonString word : given.getValuesAs(JsonString.class)) {
      CoreLabel token = CoreLabel.wordFromString(word.getString());
      token.setOriginalText(word.getString());
      token.setIndex(tokens.size() - first + 1);
      token.setSentIndex(sentences.size());
      token.setBeginPosition(text.length());
      token.setEndPosition(text.append(word.getString()).length());
      text.append(' ');
      String speaker = speakers.getString(tokens.size());
      if (!speaker.equals("-") && !speaker.isEmpty()) {
        token.set(SpeakerAnnotation.class, speaker);
        annotation.set(UseMarkedDiscourseAnnotation.class, true);
      }
      tokens.add(token);
    }
    CoreMap sentence = new Annotation(text.substring(firstCharacter).trim());
    sentence.set(TokensAnnotation.class, new ArrayList<>(tokens.subList(first, tokens.size())));
    sentence.set(SentenceIndexAnnotation.class, sentences.size());
    sentence.set(TokenBeginAnnotation.class, first);
    sentence.set(TokenEndAnnotation.class, tokens.size());
    sentences.add(sentence);
    words.add(sentence.get(TokensAnnotation.class));
    offsets.add(first);
  }

  List<Integer> span(int sentence, int start, int stop) {
    return List.of(offsets.get(sentence) + start, offsets.get(sentence) + stop - 1);
  }
}

/** The rule-based mentions, or given ones with the heads that the same rules choose. */
class Finder extends RuleBasedCorefMentionFinder {
  List<List<Mention>> mentions(Text text, Set<List<Integer>> given, Dictionaries dictionaries) {
    List<List<Mention>> all = extractPredictedMentions(text.annotation, 0, dictionaries);
    if (given == null) return all;
    for (int s = 0; s < all.size(); s++) {
      List<Mention> kept = new ArrayList<>(), added = new ArrayList<>();
      Set<List<Integer>> missing = new LinkedHashSet<>(given);
      // Where the rules find a given span, theirs is kept, with its place in the order.
      for (Mention m : all.get(s)) {
        if (missing.remove(text.span(s, m.startIndex, m.endIndex))) kept.add(m);
      }
      CoreMap sentence = text.sentences.get(s);
      List<CoreLabel> words = text.words.get(s);
      for (List<Integer> span : missing) {
        int start = span.get(0) - text.offsets.get(s), stop = span.get(1) - text.offsets.get(s) + 1;
        if (start < 0 || stop > words.size()) continue;
        added.add(new Mention(-1, start, stop, sentence.get(EnhancedDependenciesAnnotation.class),
            new ArrayList<>(words.subList(start, stop))));
      }
      findHead(sentence, added);
      setBarePlural(added);
      kept.addAll(added);
      all.set(s, kept);
    }
    assignMentionIDs(all, 0);
    return all;
  }
}

/** The deterministic system of Lee et al. (2013), as it is set for the CoNLL task. */
class Sieve {
  final SieveCoreferenceSystem system =
      new SieveCoreferenceSystem(PropertiesUtils.asProperties("dcoref.postprocessing", "true"));
  final Dictionaries dictionaries = system.dictionaries();
  final MentionExtractor plain = new MentionExtractor(dictionaries, system.semantics());
  final MentionExtractor recasens = new MentionExtractor(dictionaries, system.semantics()) {
    {
      singletonPredictor = SieveCoreferenceSystem.getSingletonPredictorFromSerializedFile(
          DefaultPaths.DEFAULT_DCOREF_SINGLETON_MODEL);
    }
  };
  final Set<Mention> doubtful = new HashSet<>();

  /** CoreNLP's own filter on pairs always spares names, so each pass is given ours. */
  Sieve() throws Exception {
    var field = SieveCoreferenceSystem.class.getDeclaredField("sieves");
    field.setAccessible(true);
    var passes = (DeterministicCorefSieve[]) field.get(system);
    for (int i = 0; i < passes.length; i++) passes[i] = new FilteredPass(passes[i], doubtful);
  }

  Document arrange(Text text, List<List<Mention>> mentions, boolean flagged) throws Exception {
    return (flagged ? recasens : plain).arrange(text.annotation, text.words, text.trees, mentions);
  }

  List<Object> chains(Text text, Document document, Set<List<Integer>> spans) throws Exception {
    doubtful.clear();
    for (Mention m : document.allPredictedMentions.values()) {
      if (spans.contains(text.span(m.sentNum, m.startIndex, m.endIndex))) doubtful.add(m);
    }
    system.coref(document);
    List<Object> chains = new ArrayList<>();
    for (CorefCluster cluster : document.corefClusters.values()) {
      Set<List<Integer>> chain = new HashSet<>();
      for (var m : cluster.getCorefMentions()) {
        chain.add(text.span(m.sentNum, m.startIndex, m.endIndex));
      }
      if (chain.size() > 1) chains.add(chain);
    }
    return chains;
  }
}

class FilteredPass extends DeterministicCorefSieve {
  final DeterministicCorefSieve pass;
  final Set<Mention> doubtful;

  FilteredPass(DeterministicCorefSieve pass, Set<Mention> doubtful) {
    this.pass = pass;
    this.doubtful = doubtful;
  }

  @Override
  public List<Mention> getOrderedAntecedents(int theirSentence, int ourSentence,
      List<Mention> ours, List<List<Mention>> all, Mention mention, int position,
      Map<Integer, CorefCluster> clusters, Dictionaries dictionaries) {
    List<Mention> antecedents = new ArrayList<>(pass.getOrderedAntecedents(
        theirSentence, ourSentence, ours, all, mention, position, clusters, dictionaries));
    if (doubtful.contains(mention)) antecedents.removeIf(doubtful::contains);
    return antecedents;
  }

  @Override
  public boolean useRoleSkip() {
    return pass.useRoleSkip();
  }

  @Override
  public boolean skipThisMention(Document d, Mention m, CorefCluster c, Dictionaries dictionaries) {
    return pass.skipThisMention(d, m, c, dictionaries);
  }

  @Override
  public boolean coreferent(Document d, CorefCluster ours, CorefCluster theirs, Mention mention,
      Mention antecedent, Dictionaries dictionaries, Set<Mention> roles, Semantics semantics)
      throws Exception {
    return pass.coreferent(d, ours, theirs, mention, antecedent, dictionaries, roles, semantics);
  }
}

/** Clark and Manning's (2016) released models. The one for CoNLL needs an OntoNotes genre. */
class Neural {
  final Map<Boolean, CorefAlgorithm> algorithms = new HashMap<>();
  edu.stanford.nlp.coref.data.Dictionaries dictionaries;

  static Properties properties(String genre) {
    return PropertiesUtils.asProperties(
        "coref.algorithm", "neural", "coref.conll", String.valueOf(!genre.isEmpty()));
  }

  edu.stanford.nlp.coref.data.Document arrange(
      Text text, List<List<Mention>> mentions, String genre) throws Exception {
    Properties properties = properties(genre);
    if (dictionaries == null) {
      dictionaries = new edu.stanford.nlp.coref.data.Dictionaries(properties);
    }
    for (int s = 0; s < mentions.size(); s++) {
      CoreMap sentence = text.sentences.get(s);
      List<edu.stanford.nlp.coref.data.Mention> converted = new ArrayList<>();
      for (Mention m : mentions.get(s)) converted.add(of(m, sentence));
      sentence.set(CorefMentionsAnnotation.class, converted);
    }
    var input = new InputDoc(text.annotation, Map.of("DOC_ID", genre + "/"));
    return new DocumentMaker(properties, dictionaries).makeDocument(input);
  }

  List<Object> chains(Text text, List<List<Mention>> mentions, String genre) throws Exception {
    Properties properties = properties(genre);
    var document = arrange(text, mentions, genre);
    algorithms
        .computeIfAbsent(genre.isEmpty(), k -> CorefAlgorithm.fromProps(properties, dictionaries))
        .runCoref(document);
    List<Object> chains = new ArrayList<>();
    for (var cluster : document.corefClusters.values()) {
      Set<List<Integer>> chain = new HashSet<>();
      for (var m : cluster.getCorefMentions()) {
        chain.add(text.span(m.sentNum, m.startIndex, m.endIndex));
      }
      if (chain.size() > 1) chains.add(chain);
    }
    return chains;
  }

  /** The heads are the sieve's: this system's own finder lets the parser renumber the tokens. */
  static edu.stanford.nlp.coref.data.Mention of(Mention m, CoreMap sentence) {
    var made = new edu.stanford.nlp.coref.data.Mention(m.mentionID, m.startIndex, m.endIndex,
        sentence.get(TokensAnnotation.class), sentence.get(BasicDependenciesAnnotation.class),
        sentence.get(EnhancedDependenciesAnnotation.class), m.originalSpan, m.mentionSubTree);
    made.headIndex = m.headIndex;
    made.headWord = m.headWord;
    made.headString = m.headString;
    made.generic = m.generic;
    return made;
  }
}

/**
 * The inputs and weights of Clark and Manning's general model, for tfmd to train. A pair's features
 * are its own, each mention's, and the genre, which this model reads as 0. Here a mention's
 * features go with its embedding, so that few pairs differ in what is left.
 */
class NeuralParts {
  static final int PAIR_FEATURES = 29, MENTION_FEATURES = 17;
  final Properties properties = Neural.properties("");
  final Neural neural;
  NeuralCorefModel model;
  EmbeddingExtractor embeddings;

  NeuralParts(Neural neural) {
    this.neural = neural;
  }

  void load() throws Exception {
    if (embeddings != null) return;
    model = IOUtils.readObjectFromURLOrClasspathOrFileSystem(
        NeuralCorefProperties.modelPath(properties));
    embeddings = new EmbeddingExtractor(false, IOUtils.readObjectFromURLOrClasspathOrFileSystem(
        NeuralCorefProperties.pretrainedEmbeddingsPath(properties)), model.getWordEmbeddings(), null);
  }

  Map<String, Object> inputs(Text text, List<List<Mention>> given) throws Exception {
    load();
    var document = neural.arrange(text, given, "");
    var features = new CategoricalFeatureExtractor(properties, neural.dictionaries);
    var mentions = CorefUtils.getSortedMentions(document);
    var byHead = mentions.stream().collect(Collectors.groupingBy(m -> m.headIndex));
    var candidates = CorefUtils.heuristicFilter(mentions,
        CorefProperties.maxMentionDistance(properties),
        CorefProperties.maxMentionDistanceWithStringMatch(properties));
    SimpleMatrix ofDocument = embeddings.getDocumentEmbedding(document);
    List<Object> spans = new ArrayList<>(), vectors = new ArrayList<>(), pairs = new ArrayList<>();
    Map<String, Integer> kinds = new LinkedHashMap<>();
    for (var m : mentions) {
      spans.add(text.span(m.sentNum, m.startIndex, m.endIndex));
      var own = features.getAnaphoricityFeatures(m, document, byHead).rows(0, MENTION_FEATURES);
      vectors.add(packed(embeddings.getMentionEmbeddings(m, ofDocument).concatRows(own)));
      for (int id : candidates.getOrDefault(m.mentionID, List.of())) {
        var pair = features.getPairFeatures(new Pair<>(id, m.mentionID), document, byHead);
        int kind = kinds.computeIfAbsent(packed(pair.rows(0, PAIR_FEATURES)), k -> kinds.size());
        pairs.addAll(List.of(document.predictedMentionsByID.get(id).mentionNum, m.mentionNum, kind));
      }
    }
    return Map.of("spans", spans, "vectors", vectors, "kinds", kinds.keySet(), "pairs", pairs);
  }

  /** For each of the two networks, its layers' kernels and biases in turn. */
  Map<String, Object> weights() throws Exception {
    load();
    SimpleMatrix features = model.getPairFeaturesMatrix();
    int second = PAIR_FEATURES + MENTION_FEATURES;
    List<SimpleMatrix> link = new ArrayList<>(model.getPairwiseModel());
    link.add(0, model.getAntecedentMatrix().concatColumns(features.cols(PAIR_FEATURES, second),
        model.getAnaphorMatrix(), features.cols(second, second + MENTION_FEATURES),
        features.cols(0, PAIR_FEATURES)));
    link.add(1, model.getPairwiseFirstLayerBias());
    List<SimpleMatrix> fresh = new ArrayList<>(model.getAnaphoricityModel());
    fresh.set(0, fresh.get(0).cols(0, fresh.get(0).numCols() - 1));
    return Map.of("link", byRows(link), "new", byRows(fresh));
  }

  static List<Object> byRows(List<SimpleMatrix> matrices) {
    List<Object> all = new ArrayList<>();
    for (SimpleMatrix matrix : matrices) {
      List<Object> rows = new ArrayList<>();
      for (int row = 0; row < matrix.numRows(); row++) rows.add(packed(matrix.rows(row, row + 1)));
      all.add(rows);
    }
    return all;
  }

  /** As big-endian 32-bit floats, in Base64. */
  static String packed(SimpleMatrix vector) {
    var bytes = ByteBuffer.allocate(4 * vector.getNumElements());
    for (int i = 0; i < vector.getNumElements(); i++) bytes.putFloat((float) vector.get(i));
    return Base64.getEncoder().encodeToString(bytes.array());
  }
}
